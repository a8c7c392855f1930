import numpy as np

from capt.artifacts.features import FEATURES
from capt.artifacts.storage.links import link_parts
from capt.artifacts.storage.parts import PartReader, PartWriter
from capt.artifacts.storage.record import Provenance


def write(index, **values):
    writer = PartWriter(index, FEATURES, Provenance())
    for key, value in values.items():
        writer.add(key, {"x": np.array([value])})
    writer.flush()
    return index


def test_a_part_that_disagrees_with_the_features_held_is_not_taken(tmp_path):
    mine = write(tmp_path / "mine/features.h5", a=1.0)
    disagrees = write(tmp_path / "one/features.h5", a=1.001, b=2.001)
    agrees = write(tmp_path / "two/features.h5", a=1.0, b=2.0)
    assert link_parts([disagrees, agrees], mine, FEATURES, Provenance()) == [agrees]
    PartWriter(mine, FEATURES, Provenance()).finish({"a": "a", "b": "b"}, {})
    assert [PartReader(mine, FEATURES).arrays(id)["x"].item() for id in "ab"] == [1.0, 2.0]
