"""A name means its own file or none, wherever names are matched with images."""

import json
import os
from pathlib import Path

import pytest
from feature_files import made_up, write_tsv

from capt.artifacts.dataset import read_dataset
from capt.artifacts.features import Features
from capt.artifacts.image_folder import folded, walk
from capt.core.errors import InputError
from capt.stages.prepare.gathering import found_elsewhere
from capt.stages.workspace import Workspace


def table(*names):
    return "image,caption\n" + "".join(f"{name},this is {name}\n" for name in names)


def present(user, flags):
    """The file that each row was given, by the name in its caption."""
    images, root = user.prepare(flags), read_dataset(Path(".run/dataset.json")).root
    return {
        caption.split()[-1]: image["file"]
        for image in images
        for caption in image["captions"]
        if (root / image["file"]).is_file()
    }


@pytest.mark.parametrize(
    ("pictures", "expected", "missing"),
    [
        (["1.jpg", "cats/9.jpg"], {}, "cats/1.jpg"),
        (["1.jpg", "dogs/2.jpg"], {"dogs/2.jpg": "dogs/2.jpg"}, "cats/1.jpg"),
        (["1.jpg"], {"1.jpg": "1.jpg"}, "cats/1.jpg"),
        (["1.jpg", "dogs/2.jpg"], {r"C:\me\dogs\2.jpg": "dogs/2.jpg"}, r"C:\me\cats\1.jpg"),
        (["1.jpg", "2.jpg"], {"all/2.jpg": "2.jpg"}, "cats/1.jpg"),
        (["cats/1.jpg", "new/dogs/2.jpg"], {"new/dogs/2.jpg": "new/dogs/2.jpg"}, "new/cats/1.jpg"),
        (["cats/1.jpg", "2.jpg"], {"cats/1.jpg": "cats/1.jpg", "2.jpg": "2.jpg"}, "1.jpg"),
        (["9.jpg", "../1.jpg"], {"9.jpg": "9.jpg"}, "1.jpg"),
    ],
)
def test_a_row_whose_file_is_missing_gets_no_other_folders(user, pictures, expected, missing):
    user.pictures("all/x.jpg", *(f"all/{name}" for name in pictures))
    user.write("mine.csv", table(*expected, missing, *([] if expected else ["all/x.jpg"])))
    found = present(user, "--captions mine.csv --images all")
    assert found == (expected or {"all/x.jpg": "x.jpg"}) and "lacks 1 of the images" in user.said
    workspace = Workspace.open(run_dir=".run")
    assert found_elsewhere(workspace.settings.data, workspace.dataset()) == []


def test_folders_that_were_merged_or_have_gained_a_parent_are_still_found(user):
    user.pictures("flat/a.jpg", "flat/b.jpg", "deep/1.jpg", "deep/2024/cats/1.jpg")
    user.write("mine.csv", table("train/a.jpg", "val/b.jpg"))
    assert list(present(user, "--captions mine.csv --images flat").values()) == ["a.jpg", "b.jpg"]
    user.write("mine.csv", table("cats/1.jpg"))
    assert present(user, "--captions mine.csv --images deep") == {"cats/1.jpg": "2024/cats/1.jpg"}


@pytest.mark.parametrize("training", ["train/", ""])
@pytest.mark.parametrize("test", ["test/metadata.csv", "test"])
def test_a_test_picture_is_never_the_training_picture_of_its_name(user, training, test):
    user.pictures(f"{training}1.jpg", f"{training}2.jpg", "test/2.jpg")
    user.write(f"{training}train.csv", table("1.jpg", "2.jpg"))
    user.write("test/metadata.csv", table("1.jpg", "2.jpg"))
    images = user.prepare(f"--train {training}train.csv --test {test} --held-out 0")
    assert [image["file"] for image in images if image["split"] == "test"] == ["test/1.jpg", "test/2.jpg"]


def test_rows_with_ids_of_their_own_do_not_share_a_namesake(user):
    user.pictures("1.jpg")
    user.write("mine.csv", "image_id,file,caption\n1,cats/1.jpg,x\n2,dogs/1.jpg,y")
    user.refused("prepare --captions mine.csv", "both cats/1.jpg and dogs/1.jpg")


def test_a_list_of_a_split_names_no_namesake(user):
    user.write("mine.csv", table("1.jpg", "dogs/2.jpg", "dogs/3.jpg"))
    user.write("test.txt", "cats/1.jpg\ndogs/2.jpg\n")
    images = user.prepare("--captions mine.csv --test test.txt")
    assert [image["file"] for image in images if image["split"] == "test"] == ["dogs/2.jpg"]


def test_ids_to_decode_are_matched_like_the_lists_of_splits(user):
    def chosen(*names):
        user.write("ids.txt", "\n".join(names))
        return [e.id for e in Workspace.open(run_dir=".run", once={"decode.ids": "ids.txt"}).entries("ids")]

    user.write("mine.csv", "image_id,file,caption\n2,cats/1.jpg,x\n8,dogs/1.jpg,y\n9,2.jpg,z\n7,3.jpg,z")
    user.prepare("--captions mine.csv")
    assert chosen(r"C:\me\DOGS\1.jpg", "2", "2.jpg", "8") == [8, 2, 9]
    for names, cause in [
        (["1.jpg"], "any of cats/1.jpg, dogs/1.jpg"),
        (["cats/2.jpg"], "lacks: cats/2.jpg"),
        (["2", "3"], "more file names than ids"),
    ]:
        with pytest.raises(InputError, match=cause):
            chosen(*names)


def test_a_result_is_not_scored_against_a_namesakes_references(user):
    user.write("mine.csv", table("1.jpg", "dogs/1.jpg", "dogs/2.jpg"))
    user.write("results.json", {"all/dogs/2.jpg": "x", "all/cats/1.jpg": "x"})
    user.refused("score results.json --references mine.csv", "not in mine.csv: all/cats/1.jpg.")
    user.write("results.json", {r"all\dogs\1.JPG": "this is dogs/1.jpg", "all/1.jpg": "this is 1.jpg"})
    assert json.loads(user.capt("score results.json --references mine.csv --json"))["metrics"]["ROUGE_L"] == 1


def test_imported_rows_keep_their_folders(user):
    user.write("mine.csv", table("dogs/1.jpg", "dogs/2.jpg", "hens/2.jpg"))
    user.prepare("--captions mine.csv")
    user.capt(f"extract-features --import {write_tsv(made_up(['all/cats/1.jpg', 'all/hens/2.jpg']))}")
    assert list(Features(Path(".run/features.h5")).rows) == ["hens/2.jpg"]


def test_work_on_foreign_paths_to_files_of_one_name_is_linear(user, monkeypatch):
    calls = []
    monkeypatch.setattr("capt.artifacts.names.folded", lambda name: calls.append(name) or folded(name))
    user.pictures(*(f"sku{n}/front.bmp" for n in range(200)))
    names = [rf"C:\photos\sku{n}\FRONT.bmp" for n in range(200)]
    user.write("mine.csv", table(*names))
    user.write("test.txt", "\n".join(names[100:]))
    assert present(user, "--captions mine.csv --test test.txt")[names[123]] == "sku123/front.bmp"
    assert 0 < len(calls) < 30 * 200


def test_a_folder_that_may_not_be_read_is_named(tmp_path, monkeypatch):
    (tmp_path / "private").mkdir()
    (tmp_path / "a.jpg").touch()
    scandir = os.scandir

    def guarded(path):
        if path.name == "private":
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.warns(UserWarning, match="private may not be read"):
        assert list(walk(tmp_path)) == ["a.jpg"]
