"""The one place that pins whole sentences. Other tests assert the exit code and what a message names."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.small_project

REFUSALS = {
    "run --set xe.epoch=3": "There is no setting xe.epoch. Did you mean xe.epochs?",
    "run --beam 0": "The setting decode.beam cannot be '0': it should be greater than 0.",
    "decode --beam 2 --set decode.beam=3": "decode.beam is given both as 3 and as 2. Keep one.",
    "score r.json --out a.json --out b.json": (
        "--out takes one value, and is given a.json, b.json. Keep one."
    ),
    "decode --model gone.h5": "gone.h5 does not exist. Make it with `capt run`.",
    "decode --out runs/tiny/xe.h5": (
        "runs/tiny/xe.h5 would be written over, and this command needs it. Move it, or write elsewhere."
    ),
    "decode --out x.csv": "x.csv would be no .csv file. Give a name that ends in .json.",
    "train-xe --learning-rate 0.5": (
        "This would replace runs/tiny/xe.h5: xe.learning_rate was 0.02 and is 0.5. "
        "Use another --run-dir, or go ahead with --force, which keeps each previous checkpoint."
    ),
    "sweep --grid decode.beam=1,1": (
        'The rows "decode.beam=1" and "decode.beam=1" would share the folder decode.beam=1. '
        "Rename one, or take the repeated value out of the grid."
    ),
}
# In this order, in one project. `Result` reads its facts from these lines.
REPORTS = {
    "run": "Everything is up to date.",
    "decode": "decode: runs/tiny/captions.json is up to date",
    "synthesize": "synthesize: nothing to do, since the images are your own",
    "extract-features --force": "extract-features: 30 images extracted, 0 kept from before, 0 left out",
    "build-graphs --force": "build-graphs: 30 graphs built, for 30 images",
    "decode --beam 2": "decode: 3 images captioned by runs/tiny/scst.h5 with beam 2",
    "score": "score: wrote runs/tiny/scores.json",
    "caption scenes/images/scene-000009.png --model runs/tiny --out alt.tsv": (
        "caption: 1 ok, 0 rows kept from before, in alt.tsv"
    ),
    "train-xe --epochs 3 --max-minutes 1e-9": (
        "Training was stopped at step 2 of epoch 3 and saved. The same command goes on."
    ),
    "train-xe": "Going on from runs/tiny/xe.state.h5, after step 1 of epoch 3.",
}


@pytest.mark.parametrize("command", REFUSALS)
def test_a_refusal_is_one_line_with_the_cause_and_the_way_out(trained, command):
    assert trained.fails(command).err.replace(f"{Path.cwd()}/", "") == f"error: {REFUSALS[command]}\n"


def test_commands_say_what_they_did(trained):
    for command, line in REPORTS.items():
        assert line in trained.capt(command, code=None).err.splitlines()
