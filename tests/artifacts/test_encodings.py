import json
from pathlib import Path

import pytest

from capt.stages.workspace import Workspace

TURKISH = "Kırmızı bir kayık sığ suda"
TEXTS = {
    "cp1254": TURKISH,
    "cp1250": "Mały żółw śpi",
    "cp1252": "Ein „groß“ Café",
    "cp1251": "Собака бежит",
    "shift-jis": "犬が走っている",
    "utf-16-le": "A dog",
}


@pytest.mark.parametrize("encoding", TEXTS)
def test_no_encoding_is_guessed_and_the_flag_names_it(user, encoding):
    user.write("mine.csv", f"image,caption\na.jpg,A cat\nb.jpg,{TEXTS[encoding]}", encoding)
    line = 1 if encoding == "utf-16-le" else 3
    user.refused("prepare --captions mine.csv", f"mine.csv, line {line}, is not UTF-8", "--encoding")
    assert user.prepare(f"--captions mine.csv --encoding {encoding}")[1]["captions"] == [TEXTS[encoding]]


def test_the_flag_spares_unicode_files_beside_the_others(user):
    for encoding in ("cp1254", "utf-16", "utf-32", "utf-8", "utf-8-sig"):
        user.pictures(f"mine/{encoding}.jpg")
        user.write(f"mine/{encoding}.txt", TURKISH, encoding)
    assert [i["captions"] for i in user.prepare("--images mine --encoding cp1254")] == [[TURKISH]] * 5


def test_a_run_remembers_the_encoding_and_reads_again_with_another(user):
    user.write("mine.csv", f"image,caption\na.jpg,{TURKISH}", "cp1254")
    user.prepare("--captions mine.csv --encoding cp1252")
    user.capt("run prepare --encoding windows-1254")
    user.capt("prepare")
    assert "up to date" in user.said and TURKISH in Path(".run/dataset.json").read_text()


@pytest.mark.parametrize("legacy", ["references.csv", "results.csv"])
def test_results_and_references_need_not_share_an_encoding(user, legacy):
    for name in ("references.csv", "results.csv"):
        user.write(name, f"image,caption\na.jpg,{TURKISH}", "cp1254" if name == legacy else "utf-8")
    flags = "results.csv --references references.csv --json"
    user.refused(f"score {flags}", f"{legacy}, line 2", "--encoding")
    assert json.loads(user.capt(f"score {flags} --encoding cp1254"))["metrics"]["ROUGE_L"] == 1
    compared = user.capt(f"compare results.csv {flags} --encoding cp1254 --resamples 2")
    assert json.loads(compared)["baseline_metrics"]["ROUGE_L"] == 1


def test_lists_of_ids_and_captions_to_parse_take_the_flag(user):
    user.write("mine.csv", "image,caption\nkuş.jpg,x\nb.jpg,y")
    user.write("list.txt", "kuş.jpg\n", "cp1254")
    assert user.prepare("--captions mine.csv --test list.txt --encoding cp1254")[0]["split"] == "test"
    workspace = Workspace.open(run_dir=".run", once={"decode.ids": "list.txt"})
    assert [entry.id for entry in workspace.entries("ids")] == ["kuş.jpg"]
    Path(".run/run.json").unlink()
    parsed = user.capt("parse-triples --text list.txt --parser patterns --encoding cp1254")
    assert json.loads(parsed)["caption"] == "kuş.jpg"


@pytest.mark.parametrize("name", ["klingon", "base64"])
def test_an_unknown_encoding_is_refused(user, name):
    user.refused(f"prepare --captions mine.csv --encoding {name}", "no such encoding")


def test_a_recipe_is_utf8_whatever_the_flag_says(user):
    user.write("mine.toml", 'name = "kuş"', "cp1254")
    user.refused("status -c mine.toml --encoding cp1254", "line 1", "Save the file as UTF-8.")
