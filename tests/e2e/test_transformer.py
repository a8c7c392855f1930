import html
import json
import re
from pathlib import Path

from numpy.testing import assert_allclose
from seeded_weights import seeded_weights

from capt.artifacts.checkpoints import open_captioner

RECIPE = """
name = "tiny"
[data]
captions = "captions.json"
images = "scenes/images"
boxes = "instances.json"
[features]
boxes = "dataset"
encoder = "pixels"
encoder_size = 32
pool = 2
map_size = 2
[model]
family = "transformer"
width = 8
layers = 2
encoder_layers = 1
heads = 2
min_count = 1
[xe]
epochs = 2
scheduled_sampling = 0.2
[scst]
epochs = 1
samples = 2
"""
TEST_IMAGES = [9, 19, 29]


def decoded(run):
    return [row["caption"] for row in json.loads(Path(run, "captions.json").read_text())]


def captioned(project, flags):
    images = json.loads(Path("captions.json").read_text())["images"]
    files = " ".join(f"scenes/images/{images[place]['filename']}" for place in TEST_IMAGES)
    rows = project.capt(f"caption {files} --dataset {project.run}/dataset.json --json {flags}").out
    return [json.loads(row)["caption"] for row in rows.splitlines()]


def test_a_transformer_is_trained_reported_exported_and_used_alone_and_in_an_ensemble(new):
    Path("transformer.toml").write_text(RECIPE)
    with seeded_weights():
        ran = new.capt("run -c transformer.toml").ran
    assert ran == ["prepare", "extract-features", "train-xe", "train-scst", "decode", "score"]

    cards = re.findall(r"<article.*?</article>", (new.run / "report.html").read_text(), re.DOTALL)
    assert cards
    for card in cards:
        words = [json.loads(html.unescape(looks)) for looks in re.findall('data-looks="(.*?)"', card)]
        assert words and all(max(looks.values()) == 1 for looks in words)
        assert all(f'data-node="{node}"' in card for looks in words for node in looks)

    new.capt("export -c transformer.toml --out model.h5")
    for model in ("--model model.h5", f"--model model.h5 --model {new.run}/scst.h5"):
        assert captioned(new, model) == decoded(new.run)

    up_down = "--set model.graph=false --set model.tags=none --set scst.epochs=0"
    new.capt(f"run train-xe --run-dir up-down {up_down}")
    both = "--model model.h5 --model up-down/xe.h5"
    new.capt(f"run decode -c transformer.toml --run-dir both {both}")
    assert captioned(new, both) == decoded("both")


def test_fine_tuning_keeps_a_transformers_sizes_and_weights_and_learns_new_words(new):
    Path("transformer.toml").write_text(RECIPE)
    new.capt("run train-xe -c transformer.toml --set xe.epochs=1")
    new.edit("captions.json", lambda d: d["images"][0]["sentences"][0].update(raw="a zebra " * 12))
    flags = "--set model.min_count=1 --set xe.epochs=1 --set xe.min_epoch_steps=1 --set xe.learning_rate=1e-9"
    data = "--captions captions.json --images scenes/images --set data.boxes=instances.json"
    new.capt(f"run train-xe -c transformer --run-dir tuned --init-from {new.run}/xe.h5 {data} {flags}")
    before, after = (open_captioner(Path(run, "xe.h5")) for run in (new.run, "tuned"))
    assert after.card.codec["vocabulary"] == [*before.card.codec["vocabulary"], "zebra"]
    tuned = after.weights()
    for name, weights in before.weights().items():
        assert_allclose(tuned[name][: len(weights)], weights, atol=1e-6)


def test_a_width_that_the_heads_do_not_divide_is_refused(new):
    new.fails("run -c transformer --set model.width=30 --set model.heads=4", "width = 30", "heads = 4")
