"""Graphs of triples that are retrieved by a contrastive model, through the commands."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from tiny_models import save_contrastive

from capt.artifacts.checkpoints import open_detector, write_model
from capt.artifacts.features import Features
from capt.artifacts.graphs import Graphs
from capt.core.models.detector.retrieval import TripleIndex, embedding_of
from capt.core.vision.contrastive import load_contrastive

pytestmark = pytest.mark.small_project


def settings(folder):
    return (
        f"--set features.encoder=contrastive:{folder} --set features.pool=1 --set features.whole_image=true "
        "--set graphs.choice=retrieved --set precision=float32"
    )


@pytest.fixture(scope="module")
def retrieving(tmp_path_factory):
    return settings(save_contrastive(tmp_path_factory.mktemp("siglip")))


def graphs_of(run):
    graphs = Graphs(Path(run) / "graphs.h5")
    return {
        id: (
            [graphs.names[name] for name in graphs[id].names],
            [(i, graphs.predicates[predicate], j) for i, predicate, j in graphs[id].edges.tolist()],
            graphs[id].probabilities.tolist(),
        )
        for id in graphs.rows
    }


def triples_of(graph):
    names, edges, _ = graph
    return [(names[i], predicate, names[j]) for i, predicate, j in edges]


def set_captions(project, images, captions):
    def change(document):
        for image in images:
            document["images"][image]["sentences"] = [{"raw": caption} for caption in captions]

    project.edit("captions.json", change)


def test_no_graph_depends_on_the_captions_of_validation_or_test_images(new, retrieving):
    """The detector needs some validation caption to choose its epoch by, though here there is only one."""
    new.capt(f"run build-graphs {retrieving}")
    before = graphs_of(new.run)
    assert all(edges for _, edges, _ in before.values())

    set_captions(new, [9, 19, 29, 18, 28], [])
    set_captions(new, [8], ["a cross above a triangle", "a triangle below a circle"])
    assert "train-mil-detector" in new.capt(f"run build-graphs {retrieving} --run-dir retrained").ran
    assert graphs_of("retrained") == before

    set_captions(new, [8], [])
    new.capt(f"run build-graphs {retrieving} --run-dir bare --mil retrained/mil.h5")
    assert graphs_of("bare") == before


def test_a_training_picture_has_the_same_graph_when_its_own_captions_are_removed(new, retrieving):
    """The detector's networks are kept, and the index is the one made without those captions."""
    set_captions(new, range(8), ["a cross above a circle"])
    new.capt(f"run build-graphs {retrieving}")
    set_captions(new, [0], [])
    new.capt(f"run train-mil-detector {retrieving} --run-dir without")
    whole, without = (open_detector(Path(run, "mil.h5")) for run in (new.run, "without"))
    index = TripleIndex.among(without.weights())
    assert len(index.pictures) == 23

    nouns, predicates = (
        np.array([getattr(whole.card, kind).index(word) for word in getattr(without.card, kind)], np.int32)
        for kind in ("nouns", "predicates")
    )
    renumbered = [
        ids[column] for ids, column in zip((nouns, predicates, nouns), index.triples.T, strict=True)
    ]
    weights = whole.weights() | replace(index, triples=np.stack(renumbered, 1)).arrays()
    write_model(Path("joined.h5"), whole.card, weights, whole.record.provenance, keep_previous=False)
    new.capt(f"run build-graphs {retrieving} --run-dir joined --mil joined.h5")

    before, after = graphs_of(new.run), graphs_of("joined")
    assert triples_of(before["0"]) and after["0"] == (*before["0"][:2], pytest.approx(before["0"][2]))
    assert any(after[id][2] != pytest.approx(before[id][2]) for id in before)


def test_an_exported_model_retrieves_the_same_graphs_from_raw_images(new, retrieving):
    new.capt(f"run {retrieving} --set scst.epochs=0")
    assert "embedding of each training picture" in new.capt("export --out model.h5").err
    assert new.capt("inspect model.h5 --json").json["index"]["training pictures"] == 24
    built = graphs_of(new.run)
    files = {
        str(each["cocoid"]): each["filename"]
        for each in json.loads(Path("captions.json").read_text())["images"]
    }
    for id in ("0", "9"):
        said = new.capt(
            f"caption scenes/images/{files[id]} --model model.h5 --dataset {new.run}/dataset.json --json"
        )
        graph = json.loads(said.out)["graph"]
        assert [each["name"] for each in graph["objects"]] == built[id][0]
        assert [(each["subject"], each["predicate"], each["object"]) for each in graph["edges"]] == built[id][
            1
        ]
    without_embedding = retrieving.split()[1].replace("contrastive:", "transformers:")
    caption = f"caption scenes/images --model model.h5 --dataset {new.run}/dataset.json"
    new.fails(f"{caption} --set {without_embedding}", "other features", "features.encoder=contrastive:DIR")


def test_the_control_gives_each_image_the_best_triple_of_another(new, retrieving):
    new.capt(f"run build-graphs {retrieving} --set graphs.edges=1")
    own = graphs_of(new.run)
    new.capt("build-graphs --set graphs.control=true")
    control = graphs_of(new.run)
    assert sorted(map(triples_of, control.values())) == sorted(map(triples_of, own.values()))
    assert all(control[id][2] != own[id][2] for id in own)


@pytest.mark.parametrize(
    "change",
    ["features.encoder=pixels", "features.whole_image=false", "features.pool=2", "triples.lexicon_only=true"],
)
def test_settings_that_cannot_retrieve_are_refused_before_any_work(new, retrieving, change):
    others = [
        each for each in retrieving.split("--set ") if each.partition("=")[0] != change.partition("=")[0]
    ]
    new.fails(f"run {'--set '.join(others)} --set {change}", "graphs.choice", change.partition("=")[0])
    assert not (new.run / "features.h5").exists()


def test_a_detector_with_no_index_is_refused(trained):
    trained.fails("build-graphs --set graphs.choice=retrieved", "mil.h5 has no triples to retrieve")


def test_a_set_in_which_no_training_picture_could_retrieve_is_refused_before_training(new, retrieving):
    set_captions(new, range(2, 8), [])
    set_captions(new, [*range(10, 18), *range(20, 28)], [])
    assert "stated of 3 training pictures" in new.capt(f"run build-graphs {retrieving}", code=2).err
    assert not list(new.run.glob("mil*.h5"))


def test_only_a_detector_that_retrieves_holds_an_index(new, retrieving):
    new.capt(f"run build-graphs {retrieving.replace('=retrieved', '=pairs')}")
    plain = new.facts("mil.h5")
    new.capt("run build-graphs --set graphs.choice=retrieved --force")
    indexed = new.facts("mil.h5")
    assert "index" not in plain and indexed["index"]["training pictures"] == 24
    assert indexed["weights"] == plain["weights"]


def test_the_text_tower_must_be_of_the_model_that_made_the_features(new, tmp_path):
    folder = save_contrastive(tmp_path / "model")
    new.capt(f"run extract-features {settings(folder)}")
    borrow = (
        f"run build-graphs --run-dir other --features {new.run}/features.h5 --set graphs.choice=retrieved"
    )
    save_contrastive(folder, seed=1)
    assert "Its weights have changed" in new.capt(borrow, code=2).err
    folder.rename(tmp_path / "moved")
    assert f"text tower of {folder}, which made" in new.capt(borrow, code=2).err
    assert not list(Path("other").glob("mil*.h5"))


def test_a_model_is_fine_tuned_with_folds_and_an_index_of_the_new_pictures(new, retrieving):
    new.capt(f"run train-xe {retrieving}")
    set_captions(new, [0, 1], [])
    new.capt(f"run train-xe --run-dir tuned --init-from {new.run} --set mil.folds=2")
    assert len(TripleIndex.among(open_detector(Path("tuned/mil.h5")).weights()).pictures) == 22
    assert all(edges for _, edges, _ in graphs_of("tuned").values())


@pytest.mark.parametrize(("kind", "projection"), [("siglip", 16), ("clip", 12), ("clip", 24)])
def test_a_stored_picture_and_a_stored_triple_give_the_models_own_logit(new, tmp_path, kind, projection):
    folder = save_contrastive(tmp_path / kind, kind, projection=projection)
    new.capt(f"run train-mil-detector {settings(folder)}")
    detector = open_detector(new.run / "mil.h5")
    index, card = TripleIndex.among(detector.weights()), detector.card
    texts = [f"{card.nouns[s]} {card.predicates[p]} {card.nouns[o]}" for s, p, o in index.triples]

    network = transformers.AutoModel.from_pretrained(folder)
    file = json.loads(Path("captions.json").read_text())["images"][9]["filename"]
    inputs = transformers.AutoProcessor.from_pretrained(folder)(
        Image.open(f"scenes/images/{file}"), texts, padding="max_length", max_length=24, return_tensors="pt"
    )
    with torch.no_grad():
        logits = network(inputs.input_ids, inputs.pixel_values).logits_per_image[0]
        expected = logits - getattr(network, "logit_bias", 0)
    found = index.texts @ embedding_of(Features(new.run / "features.h5")["9"])
    assert len(texts) > 3 and found == pytest.approx(expected.numpy(), abs=0.02)


@pytest.mark.slow
def test_siglip_prefers_the_text_that_fits_a_picture():
    from capt.core.vision.encoders import load_encoder

    name = "google/siglip-base-patch16-224"
    encoder = load_encoder(f"contrastive:{name}", 224)
    texts = load_contrastive(name, "features.encoder").embed_texts(["red", "blue"])
    pixels = torch.stack([encoder.view.pixels(Image.new("RGB", (9, 9), each)) for each in ("red", "blue")])
    with torch.no_grad():
        pictures = encoder(encoder.view.normalise(pixels)).class_token.numpy()
    assert (pictures @ texts.T).argmax(1).tolist() == [0, 1]
