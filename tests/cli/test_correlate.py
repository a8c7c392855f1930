import json
from pathlib import Path

import pytest
from command_runner import assert_refusal
from PIL import Image

# ROUGE-L falls from row to row, and only the last two are rated against that.
ROWS = [("42", "A dog runs on the", 4), ("42", "A dog runs", 3), ("12", "a man", 1), ("12", "no", 2)]
FLAGS = ["--references", "references.json", "--metrics", "rouge"]


def table(header, pattern):
    return header + "".join(pattern.format(*row) for row in ROWS)


@pytest.mark.parametrize(
    "text",
    [
        table("image,caption,rating\n", "{},{},{}\n"),
        table("image,caption,rating\n", "{},\x1b[32m{}\x1b[0m</s>,{}\n"),
        table("My study\n\nImage_id;Caption;Rater;Rating;Score\r\n", "{};{};ann;{},0;0\r\n"),
        table("image\tcaption\trating_1\trating_2\n", "{}\t{}\t\t{}\n") + "12\tnot rated\tNA\t\n",
        table("", '{{"seg_id": {}, "hyp": "{}", "P": 1, "human_score": {}}}\n'),
        json.dumps([{"image": image, "caption": text, "ratings": [n]} for image, text, n in ROWS[::-1]]),
    ],
)
def test_ratings_as_people_keep_them(capt, text):
    Path("ratings").write_text(text)
    found = capt("correlate", "ratings", *FLAGS, "--json").json
    assert (found["images"], found["captions"], found["ratings"]) == (2, 4, 4)
    assert [found["metrics"]["ROUGE_L"][tau] for tau in ("tau_b", "tau_c")] == pytest.approx([4 / 6] * 2)
    # A resample has one image twice, whose rows all agree or all disagree, or it has both.
    assert found["metrics"]["ROUGE_L"]["intervals"]["tau_b"] == pytest.approx({"low": -1, "high": 1})


def test_the_table_and_a_chosen_column(capt):
    Path("r.csv").write_text(table("image,caption,rating,fluency\n", "{0},{1},{2},-{2}\n"))
    out = capt("correlate", "r.csv", *FLAGS, "--rating-column", "fluency", "--format", "markdown").out
    assert "| ROUGE-L | -66.67 |" in out and "bootstrap:1000," in out
    assert "bootstrap:7," in capt("correlate", "r.csv", *FLAGS, "--resamples", "7").out


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (table("", "{},{},{}\n"), "header"),
        (table("image,caption,stars\n", "{},{},{}\n"), "--rating-column"),
        (table("image,caption,rating,judgment\n", "{},{},{},1\n"), "--rating-column"),
        (table("image,caption,rating\n", "{},{},1\n"), "differ"),
        (table("image,caption,candidate,rating\n", "{},a,{},{}\n"), "candidate"),
        (table("image;caption;rating\n", "{};{};{},600\n"), "4,600"),
        (table("image,caption,rating\n", "{},{},{}\n") + "42,a,good\n", "line 6"),
        (table("image,caption,rating\n", "{},{},{}\n") + "42,a dog, 2,3\n", "line 6"),
        (table("image,caption,rating\n", "{},{},{}\n") + "42,a do", "line 6"),
        (table("image,caption,rating\n", "{},{},{}\n") + "43,a,1\n", "43"),
    ],
)
def test_what_is_unclear_is_named(capt, text, named):
    Path("r.csv").write_text(text)
    assert_refusal(capt("correlate", "r.csv", *FLAGS), "r.csv", named)


def test_a_rated_reference_is_pointed_out(capt):
    Path("r.csv").write_text(table("image,caption,rating\n", "{},{},{}\n") + "12,A cyclist on a road.,4\n")
    assert capt("correlate", "r.csv", *FLAGS).warned("1 caption", "references")


def test_pictures_need_no_references(capt, write, scoring_models):
    Path("photos").mkdir()
    for name in ("red", "blue", "green"):
        Image.new("RGB", (4, 4), name).save(f"photos/{name}.png")
    ours, theirs = (
        {"red": "a circle", "blue": "a dog", "green": "left"},
        {"photos/red.png": "it \ud800", "blue": "it", "green": "it"},
    )
    flags = [
        "--images",
        "photos",
        "--metrics",
        "siglip",
        "--siglip-model",
        scoring_models["siglip_model"],
        "--json",
    ]
    scored = capt("score", write("a.json", ours), *flags, "--per-image", "each.json", "--intervals").json
    assert scored["images"] == 3 and "digest:" not in scored["signature"] and scored["intervals"]["SigLIP"]
    compared = capt("compare", write("b.json", theirs), "a.json", *flags).json["systems"][0]["metrics"]
    assert compared["SigLIP"]["score"] == pytest.approx(scored["metrics"]["SigLIP"])
    rated = [row | {"rating": -row["SigLIP"]} for row in json.loads(Path("each.json").read_text())]
    assert capt("correlate", write("r.json", rated), *flags).json["metrics"]["SigLIP"]["tau_b"] == -1
    Path("photos/cats").mkdir()
    assert_refusal(capt("score", write("c.json", {"cats/red.png": "a cat"}), *flags), "lacks", "cats/red.png")
    flags[3] = "siglip,cider"
    assert_refusal(capt("score", "a.json", *flags), "--references")
