"""Cross-fitting, the control and weight averaging, through the commands."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from capt.artifacts.checkpoints import open_detector
from capt.artifacts.features import Features
from capt.artifacts.graphs import Graphs
from capt.cli.main import main
from capt.core.models.search import BeamSearch
from capt.core.training.loop import Trainer
from capt.stages.families.saved import open_model
from capt.stages.trained.inheritance import binding_settings

FOLDS = "--set mil.folds=2 --set mil.learning_rate=0.05"


def graphs_of(project):
    graphs = Graphs(project.run / "graphs.h5")
    return {id: [array.tolist() for array in graphs[id]] for id in graphs.rows}


def is_training(id):
    return int(id) % 10 < 8


def test_cross_fitting_changes_the_graphs_of_training_images_alone(new):
    new.capt("run build-graphs --set mil.learning_rate=0.05")
    before = graphs_of(new)
    new.capt(f"run build-graphs {FOLDS} --force")
    after = graphs_of(new)
    assert {id for id in before if before[id] != after[id]} == set(filter(is_training, before))
    assert new.facts("mil.h5")["folds"] == 2


def test_a_training_images_captions_never_reach_its_own_cross_fitted_graph(new):
    """One image's subjects and objects change places, so no vocabulary changes."""
    other = {"cross": "triangle", "triangle": "cross"}

    def turn_round(document):
        for sentence in document["images"][0]["sentences"]:
            sentence["raw"] = " ".join(other.get(word, word) for word in sentence["raw"].split())

    new.capt(f"run build-graphs {FOLDS} --set precision=float32")  # bfloat16 can round a change away
    before = graphs_of(new)
    new.edit("captions.json", turn_round)
    new.capt("run build-graphs --force")
    after, rows = graphs_of(new), Features(new.run / "features.h5").rows
    (fold,) = (f for f in open_detector(new.run / "mil.h5").card.folds if rows["0"].digest in f)
    assert len(fold) == 12
    assert {id for id in before if before[id] == after[id]} == {id for id in rows if rows[id].digest in fold}


def test_cross_fitting_that_is_stopped_after_every_step_comes_to_the_same_end(new):
    new.capt(f"run train-mil-detector {FOLDS}")
    unbroken, ends = new.facts("mil.h5")["digest"], []
    for file in new.run.glob("mil.*h5"):
        file.unlink()
    while 0 not in ends and len(ends) < 30:
        ends.append(main(["train-mil-detector", "--max-minutes", "1e-9"]))
    assert ends[-1] == 0 and set(ends[:-1]) == {75}
    assert new.facts("mil.h5")["digest"] == unbroken


def test_a_forced_run_that_was_stopped_in_a_later_fold_does_not_redo_the_first(new, before_each):
    new.capt(f"run train-mil-detector {FOLDS}")
    before_each(Trainer, "_step", lambda call: call == 3 and os.kill(os.getpid(), signal.SIGTERM))
    assert "fold-1 1/1" in new.capt("train-mil-detector --force", code=75).err
    resumed = new.capt("train-mil-detector --force").err
    assert "fold-1 1/1" not in resumed and "fold-2 1/1" in resumed and "mil 1/1" in resumed


def test_a_cross_fitted_model_is_exported_and_fine_tuned(new):
    new.capt(f"run {FOLDS}")
    new.capt("export")
    shutil.copy(new.run / "model.h5", "model.h5")
    assert open_detector(new.run / "model.h5").card.folds == open_detector(new.run / "mil.h5").card.folds
    said = new.capt(f"run train-xe --run-dir tuned --init-from model.h5 {FOLDS}").err
    assert "Fine-tuning" in said and "hides no caption" in said


@pytest.mark.parametrize(
    ("folds", "phrase"), [(1, "cannot be '1': cross-fitting needs at least 2"), (25, "24 different images")]
)
def test_an_impossible_number_of_folds_is_refused(new, folds, phrase):
    new.fails(f"run train-mil-detector --set mil.folds={folds}", "mil.folds", phrase)


def test_the_control_deals_the_same_predicates_to_other_images_whatever_the_shards(new):
    new.capt("run build-graphs --set mil.learning_rate=0.05 --set graphs.edges=1")
    own = graphs_of(new)
    for shard in ("1/2", "0/2"):
        new.capt(f"build-graphs --set graphs.control=true --shard {shard}")
    control = graphs_of(new)

    def claims(graphs):
        return {id: (edges[0][1], round(chances[0], 5)) for id, (_, edges, chances) in graphs.items()}

    def nodes(graphs):
        return {id: (names, edges[0][::2]) for id, (names, edges, _) in graphs.items()}

    assert nodes(control) == nodes(own)
    assert sorted(claims(control).values()) == sorted(claims(own).values())
    assert not claims(control).items() & claims(own).items()


def test_a_control_is_built_anew_when_an_image_joins_the_dataset(new):
    last = []
    new.edit("captions.json", lambda document: last.append(document["images"].pop()))
    new.capt("run build-graphs --set graphs.control=true")
    new.edit("captions.json", lambda document: document["images"].extend(last))
    assert "30 graphs built" in new.capt("run build-graphs").err


def test_a_control_is_decoded_but_captions_no_raw_image(trained):
    assert "decode" in trained.capt("run --set graphs.control=true --force").ran
    caption = f"caption --model {trained.run} scenes/images"
    trained.fails(caption, "graphs.control", "capt decode")
    trained.fails(f"{caption} --set graphs.control=false", "was trained so")
    assert trained.facts("xe.h5")["graphs"]["graphs.control"] is True
    assert "will caption no raw image" in trained.capt("export").err


def test_fine_tuning_a_control_uses_each_images_own_predicates(trained):
    trained.capt("run train-xe --set graphs.control=true --force")
    trained.capt(f"run build-graphs --run-dir tuned --init-from {trained.run}/xe.h5")
    assert Graphs(Path("tuned/graphs.h5")).source["graphs.control"] is False


def test_a_model_that_records_no_choice_of_edges_binds_the_default(trained):
    model = open_model(trained.run / "xe.h5")
    del model.card.graph_source["graphs.choice"]
    assert binding_settings(model, tuning=False)["graphs.choice"] == "pairs"


def test_averaged_training_that_is_stopped_in_a_validation_comes_to_the_same_end(trained, before_each):
    plain = trained.facts("xe.h5")["digest"]
    trained.capt("train-xe --set xe.averaging=1 --force")
    unbroken = trained.facts("xe.h5")["digest"]
    before_each(BeamSearch, "__call__", lambda call: call == 1 and os.kill(os.getpid(), signal.SIGTERM))
    stopped = trained.capt("train-xe --set decode.batch_size=1 --force", code=75)
    assert "in the validation of epoch 1" in stopped.err
    trained.capt("train-xe")
    assert trained.facts("xe.h5")["digest"] == unbroken != plain
