import json
from collections import Counter
from pathlib import Path

import pytest

from capt.artifacts.dataset import read_dataset
from capt.core.progress import QUIET
from capt.stages.prepare.building import build_dataset
from capt.stages.workspace import Workspace


def prepared(project, text, flags="", encoding="utf-8"):
    Path("mine").write_bytes((text if isinstance(text, str) else json.dumps(text)).encode(encoding))
    project.capt(f"prepare --captions mine {flags}")
    return [(e.id, e.file, e.split, e.captions) for e in read_dataset(project.run / "dataset.json").entries]


def test_karpathy_ids_are_cocoids_and_restval_is_training_data(new):
    image = {
        "filepath": "val2014",
        "filename": "scene-000000.png",
        "imgid": 0,
        "cocoid": 391,
        "split": "restval",
    }
    image["sentences"] = [{"raw": "A dog\n runs. "}, {"tokens": ["a", "cat"]}]
    assert prepared(new, {"images": [image]}) == [
        (391, "scene-000000.png", "train", ["A dog runs.", "a cat"])
    ]


def coco(count):
    return {
        "images": [{"id": f"{id:04}", "file_name": f"scene-{id:06}.png"} for id in range(count)],
        "annotations": [{"image_id": f"{id:04}", "caption": "a dog"} for id in range(count)],
    }


def test_a_split_of_our_own_does_not_change_as_images_are_added(new):
    few, many = prepared(new, coco(60)), prepared(new, coco(1000))
    assert few == many[:60] and few[12][0] == "0012"
    assert Counter(entry[2] for entry in many) == pytest.approx(
        {"train": 800, "val": 100, "test": 100}, abs=30
    )


def test_lists_name_images_by_id_or_file_and_the_rest_is_split_around_them(new):
    Path("test.txt").write_text("0001\nscene-000002.png\n")
    splits = [entry[2] for entry in prepared(new, coco(60), "--test test.txt")]
    assert [index for index, split in enumerate(splits) if split == "test"] == [1, 2]
    assert set(splits) == {"train", "val", "test"}


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")]
)
def test_a_token_file_reads_the_same_however_it_was_saved(new, encoding, end):
    text = end.join(["scene-000000.png#0\tA café , #1 .", "", "scene-000000.png#1\tA", ""])
    ((id, _, _, captions),) = prepared(new, text, encoding=encoding)
    assert (id, captions) == ("scene-000000.png", ["A café , #1 .", "A"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no images"),
        ("image,caption\n", "no images"),
        ('{"images": [', "cut short"),
        ("<html>", "web page"),
        ('{"a": 1}', "neither"),
        ("A dog.\nA cat.\n", "which image"),
        ("[[1]]", "entry 1"),
        ('{"annotations": [{"bbox": []}]}', "instances file"),
        ('{"images": [{"filename": "a.png", "imgid": 1}]}', "images[0].sentences"),
        (
            '{"images": [{"id": 1, "file_name": "a"}, {"id": "1", "file_name": "b"}], "annotations": []}',
            "more than once",
        ),
        (
            '{"images": [{"id": 1, "file_name": "a"}], "annotations": [{"image_id": 2, "caption": "x"}]}',
            ": 2",
        ),
    ],
)
def test_a_wrong_file_is_named_with_the_place_and_cause(new, text, cause):
    Path("mine").write_text(text)
    new.fails("prepare --captions mine", "mine", cause)


def test_a_wrong_image_folder_is_found_at_once(new):
    Path("empty").mkdir()
    new.fails("prepare --images empty", "empty", "scene-000000.png")


def test_flickr8ks_own_files_give_its_standard_split(shared, tmp_path):
    folder = shared / "data/flickr8k"
    lists = {
        split: folder / f"Flickr_8k.{name}Images.txt"
        for split, name in [("train", "train"), ("val", "dev"), ("test", "test")]
    }
    data = {"captions": folder / "Flickr8k.token.txt", "images": tmp_path, **lists}
    workspace = Workspace.open("grid", tmp_path / "run", {f"data.{key}": path for key, path in data.items()})
    dataset = build_dataset(workspace, QUIET)
    assert Counter(entry.split for entry in dataset.entries) == {"train": 6000, "val": 1000, "test": 1000}
    assert {len(entry.captions) for entry in dataset.entries} == {5}


def test_a_picture_that_no_row_names_is_pointed_out(new):
    assert "leaves out" not in new.capt("prepare").err
    Path("scenes/images/IMG_9.JPG").write_bytes(b"")
    assert "IMG_9.JPG" in new.capt("prepare --force").err
