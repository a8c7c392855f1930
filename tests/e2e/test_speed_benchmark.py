"""The benchmark's rows at toy sizes, with no clock: they run, and they count the arithmetic rightly."""

from importlib import import_module
from pathlib import Path

import pytest
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def speed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
        patch.setattr(import_module("speed_rows.work"), "CACHE", tmp_path_factory.mktemp("speed"))
        yield import_module("speed")


class CountingWatch(TorchDispatchMode):
    """Ends a contender after two laps, and keeps what torch multiplied in the second."""

    def __init__(self):
        super().__init__()
        self.total, self.totals = 0, []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        output = operator(*args, **(kwargs or {}))
        if count := flop_registry.get(operator.overloadpacket):
            self.total += count(*args, out_val=output)
        return output

    def now(self):
        return 0.0

    def lap(self, items, operations=0, **notes):
        self.totals.append(self.total)
        self.items, self.claimed, self.notes = items, operations, notes
        return len(self.totals) < 2

    @property
    def multiplied(self):
        return self.totals[1] - self.totals[0]


@pytest.mark.parametrize(
    "name", ["xe", "graph_xe", "scst", "graph_scst", "beam", "graph_beam", "mil", "att_r"]
)
def test_a_row_claims_the_arithmetic_that_capt_does_and_the_plain_version_does_more(speed, name):
    row, setup, watches = speed.ROWS[name], speed.Setup(speed.SMALL, "cpu", "float32", 1), {}
    if row.model:
        speed.Work(setup.size, row.model).train_once(setup.hardware())
    for who, contender in row.contenders.items():
        with CountingWatch() as watches[who]:
            contender(setup, watches[who])
    capt, plain = watches["capt"], watches["plain"]
    assert 0.9 < capt.claimed / capt.multiplied < 1.03  # torch does not count products with a vector
    assert plain.multiplied > capt.multiplied
    assert (capt.items, capt.notes.get("captions")) == (plain.items, plain.notes.get("captions"))
