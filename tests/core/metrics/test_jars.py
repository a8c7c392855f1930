"""METEOR, SPICE and the original tokenizer, really run."""

import shutil
import tempfile

import numpy as np
import pycocoevalcap
import pytest
from published_scores import EXPECTED, METEOR, captions_and_references
from pycocoevalcap.meteor.meteor import Meteor
from random_captions import random_corpus

from capt.core.metrics import Scorer, tokenize
from capt.core.metrics.java import TIME_LIMIT, shipped
from capt.core.metrics.spice import scene_tuples, spice_class_path

pytestmark = [pytest.mark.java, pytest.mark.usefixtures("java")]

TROUBLE = ["a dog\nruns", "a dog\rruns", "a\u2028dog\vruns\f", "a ||| dog", '<a b="|||">', "", "café 🐕"]


@pytest.mark.parametrize("system", METEOR)
def test_meteor_of_real_systems(shared, system):
    captions, references = captions_and_references(shared, system)
    assert Scorer(references, ["meteor"]).score(captions).metrics["METEOR"] == pytest.approx(
        METEOR[system], abs=1e-9
    )


def test_meteor_pools_as_its_jar_does(shared):
    original = Meteor()
    for captions, references in (
        random_corpus(0, 300, longest=40),
        captions_and_references(shared, "fakecap_results"),
    ):
        total, each = original.compute_score(
            {image: list(map(tokenize, texts)) for image, texts in enumerate(references)},
            {image: [tokenize(caption)] for image, caption in enumerate(captions)},
        )
        scores = Scorer(references, ["meteor"]).score(captions)
        assert scores.metrics["METEOR"] == pytest.approx(total, abs=1e-9)
        np.testing.assert_allclose(scores.per_image["METEOR"], each, atol=1e-9)
    assert round(total, 3) == 0.195


def test_spice_of_fakecap_is_the_published_one(shared, corenlp):
    captions, references = captions_and_references(shared, "fakecap_results")
    metrics = Scorer(references, ["spice"]).score(captions).metrics
    assert round(metrics["SPICE"], 3) == 0.133
    assert (
        metrics["SPICE_Object"]
        > metrics["SPICE"]
        > metrics["SPICE_Attribute"]
        > metrics["SPICE_Relation"]
        > 0
    )


def test_spices_parser_gives_each_caption_its_own_tuples(corenlp):
    captions = ["a black cat is in the sink .", "", "a man has a kite ."]
    assert list(map(sorted, scene_tuples(captions, spice_class_path(corenlp), TIME_LIMIT))) == [
        [["cat"], ["cat", "black"], ["cat", "in", "sink"], ["sink"]],
        [],
        [["kite"], ["man"], ["man", "have", "kite"]],
    ]


def test_the_original_engine_gives_the_published_scores(shared):
    captions, references = captions_and_references(shared, "fakecap_results")
    theirs = Scorer(references, engine="pycocoevalcap").score(captions)
    assert theirs.metrics == pytest.approx(EXPECTED["fakecap_results"], abs=1e-9)
    ours = Scorer(references).score(captions)
    np.testing.assert_allclose(list(theirs.per_image.values()), list(ours.per_image.values()), atol=1e-6)


def test_troublesome_captions_shift_nothing_in_a_read_only_install_with_spaces(
    tmp_path, monkeypatch, corenlp
):
    install = tmp_path / "site packages" / "pycocoevalcap"
    shutil.copytree(shipped("", "This test"), install)
    (tmp_path / "core nlp").symlink_to(corenlp)
    (tmp_path / "scratch space").mkdir()
    before = {path: path.stat().st_mtime_ns for path in [install, *install.rglob("*")]}
    monkeypatch.setattr(pycocoevalcap.__spec__, "submodule_search_locations", [str(install)])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch space"))
    last = "a red bus on a street"
    captions = [*TROUBLE, "a dog and " * 10, last]
    references = [["a dog\rruns", "a ||| cat", '<a b="|||">', ""]] * (len(captions) - 1) + [[last]]

    # Permissions do not bind root, so the times of the files and folders show that nothing was written.
    scorer = Scorer(
        references, ["rouge", "meteor", "spice"], engine="pycocoevalcap", corenlp_dir=tmp_path / "core nlp"
    )
    each = scorer.score(captions).per_image

    for name in ("ROUGE_L", "METEOR"):
        assert each[name][[0, 1, 2, -1]].tolist() == pytest.approx([1, 1, 1, 1])
    assert each["SPICE"][[5, -1]].tolist() == [0, 1]
    assert {path: path.stat().st_mtime_ns for path in [install, *install.rglob("*")]} == before
    assert not list((tmp_path / "scratch space").iterdir())
