import json
from pathlib import Path

import pytest
from PIL import Image

from capt.core.models.search import BeamSearch, Hypothesis
from capt.core.text.tokenizer import WordTokenizer
from capt.stages.families.saved import open_model

CAPTIONS = {"red": "一个红色的方块。", "blue": "蓝蓝的天空很高。", "green": "草地上全是绿叶。"}


def test_one_chinese_caption_an_image_is_learned_written_and_scored(user, monkeypatch):
    # In place of a search, the words of a model that has learned all: each split has the colours in order.
    tokenizer = WordTokenizer.learn(CAPTIONS.values(), 1, 7)
    perfect = [[Hypothesis(tokenizer.ids(caption), 0.0)] for caption in CAPTIONS.values()]
    monkeypatch.setattr(BeamSearch, "__call__", lambda *_: perfect)
    rows = ["图片;说明;split"]
    Path("images").mkdir()
    for number in range(15):
        colour, split = list(CAPTIONS)[number % 3], ["train", "train", "train", "val", "test"][number // 3]
        Image.new("RGB", (8 + number, 8), colour).save(f"images/{number:02}.png")
        rows.append(f"{number:02}.png;{CAPTIONS[colour]};{split}")
    user.write("mine.csv", "\n".join(rows), "utf-16")
    small = [
        "features.encoder=pixels",
        "features.encoder_size=32",
        "features.grid=1",
        "model.width=8",
        "xe.epochs=1",
    ]
    user.capt("run -c grid --captions mine.csv" + "".join(f" --set {setting}" for setting in small))
    assert open_model(Path(".run/xe.h5")).spec.tokenizer == tokenizer
    written = [result["caption"] for result in json.loads(Path(".run/captions.json").read_text())]
    assert written == [caption.removesuffix("。") for caption in CAPTIONS.values()]
    scores = json.loads(Path(".run/scores.json").read_text())
    assert scores["metrics"]["Bleu_4"] == pytest.approx(1) and "+characters" in scores["signature"]
    assert open_model(Path(".run/xe.h5")).card.history[-1].validation["CIDEr"] == pytest.approx(10)
