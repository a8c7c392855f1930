import json
import os
import pickle
import shutil
import signal
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from feature_files import HEIGHT, WIDTH, made_up, tsv_line, write_folder, write_hdf5, write_tsv

from capt.artifacts.feature_formats import bottom_up
from capt.artifacts.features import Features
from capt.artifacts.storage import parts

IDS = [11, 12, 13, 14, 15, 16]


@pytest.fixture
def coco(user):
    """A dataset of six images, and no image file."""
    rows = [f"{id},COCO_val2014_{id:012}.jpg,a dog" for id in IDS]
    user.write("mine.csv", "\n".join(["image_id,file_name,caption", *rows]))
    user.prepare("--captions mine.csv")
    return user


def imported():
    return Features(Path(".run/features.h5"))


def state(user):
    return next(line for line in user.capt("status").splitlines() if line.startswith("extract-features"))


@pytest.mark.parametrize("write", [write_tsv, write_folder, write_hdf5])
def test_each_format_gives_the_values_and_the_boxes_as_shares(coco, write):
    images = made_up([*IDS[:5], 99])
    coco.capt(f"extract-features --import {write(images)}")
    for id in IDS[:5]:
        regions, (features, boxes) = imported()[str(id)], images[id]
        np.testing.assert_array_equal(regions.features, features.astype(np.float16))
        np.testing.assert_allclose(regions.boxes * [WIDTH, HEIGHT, WIDTH, HEIGHT], boxes, atol=1e-3)
    assert imported().source == {"features.boxes": "imported", "features.width": 6}
    assert list(imported().left_out) == ["16"]
    assert ": 16" in coco.said and ": 99" in coco.said
    assert ("farthest box" in coco.said) == (write is not write_tsv)
    assert "fresh" in state(coco)
    coco.refused("extract-features --strict --import " + write(images), ": 16")


def test_a_recipes_image_folder_need_not_exist(coco):
    coco.capt("prepare -c coco --captions mine.csv --force")
    assert coco.result.warned("--import")
    coco.refused("prepare -c coco --captions mine.csv --images typo --force", "typo")


def test_a_tsv_file_with_a_header_more_columns_and_the_repr_of_bytes(coco):
    images = made_up(IDS)
    rows = [tsv_line(id, *images[id]).split() for id in IDS]
    lines = ["\t".join([*row[:4], *(f"b'{cell}'" for cell in row[4:]), "more"]) for row in rows]
    coco.write(
        "f.tsv", "\n\n".join(["image_id\timage_w\timage_h\tnum_boxes\tboxes\tfeatures", *lines]), "utf-8-sig"
    )
    coco.capt("extract-features --import f.tsv")
    np.testing.assert_array_equal(imported()["16"].features, images[16][0].astype(np.float16))


@pytest.mark.parametrize("name", ["COCO_val2014_{:012}", "val2014/COCO_val2014_{:012}.JPG", "{:012}"])
def test_rows_are_matched_by_file_stem_too(coco, name):
    images = made_up([name.format(id) for id in IDS])
    coco.capt(f"extract-features --import {write_tsv(images)}")
    np.testing.assert_allclose(imported()["13"].features, images[name.format(13)][0], atol=1e-3)


def test_numbers_that_are_ids_and_stems_of_different_images_are_all_matched_one_way(user):
    user.write("mine.csv", "image_id,file,caption\n0,1.jpg,x\n1,2.jpg,x\n2,3.jpg,x")
    user.prepare("--captions mine.csv")
    images = made_up([1, 2, 3])
    user.capt(f"extract-features --import {write_tsv(images)}")
    np.testing.assert_allclose(imported()["1"].features, images[2][0], atol=1e-3)
    images = made_up([1, 2])
    user.capt(f"extract-features --import {write_tsv(images)}", code=2)
    assert "features.match" in user.said
    for match, row in [("id", 1), ("file", 2)]:
        user.capt(f"extract-features --import {write_tsv(images)} --set features.match={match}")
        np.testing.assert_allclose(imported()["1"].features, images[row][0], atol=1e-3)


def test_another_file_adds_only_its_images_and_a_removed_one_loses_nothing(coco):
    first, second = write_tsv(made_up(IDS[:2])), write_hdf5(made_up(IDS[2:], seed=1))
    coco.capt(f"extract-features --import {first}")
    before = imported().rows
    coco.capt(f"extract-features --import {first} --import {second}")
    assert coco.result.features == (4, 2, 0)
    assert before.items() < imported().rows.items()
    os.utime(first, (1, 1))
    assert "fresh" in state(coco)
    write_tsv(made_up(IDS[:1]) | made_up(IDS[1:2], seed=2))
    assert "stale" in state(coco) and ": 12" in state(coco)
    coco.capt("extract-features")
    assert coco.result.features == (1, 5, 0)
    Path(first).unlink()
    Path(second).unlink()
    assert "unverified" in state(coco) and len(imported().rows) == 6


def test_a_checked_file_is_not_scanned_again(coco, monkeypatch):
    coco.capt(f"extract-features --import {write_tsv(made_up(IDS))}")
    lines, original = [], bottom_up._item
    monkeypatch.setattr(bottom_up, "_item", lambda line, *rest: lines.append(line) or original(line, *rest))
    assert "fresh" in state(coco)
    assert len(set(lines)) == 2  # They tell the width.


def with_features(change):
    return lambda features, boxes: tsv_line(13, change(features), boxes)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (lambda *row: tsv_line(13, *row)[:-21] + "\n", "cut short"),
        (lambda *row: tsv_line(13, *row)[:30] + "\n", "5 of the 6"),
        (lambda *row: tsv_line(13, *row)[:-9] + "?" * 7 + "\n", "base64"),
        (lambda *row: tsv_line(13, *row).replace("\t4\t", "\t5\t"), " 5 "),
        (lambda features, boxes: tsv_line(13, features, boxes[:, ::-1]), "box"),
        (with_features(lambda features: features * np.nan), "NaN"),
        (with_features(lambda features: features * 1e9), "float16"),
        (with_features(lambda features: features[:, :3]), "width"),
    ],
)
def test_a_damaged_row_is_named_and_the_rest_is_kept_on_request(coco, line, cause):
    images = made_up(IDS)
    lines = [line(*images[id]) if id == 13 else tsv_line(id, *images[id]) for id in IDS]
    coco.write("f.tsv", "".join(lines))
    coco.refused("extract-features --import f.tsv", "f.tsv, line 3", cause, "--skip-damaged")
    assert not Path(".run/features.h5").exists()
    coco.capt("extract-features --import f.tsv --skip-damaged")
    assert "f.tsv, line 3" in coco.said
    assert list(imported().left_out) == ["13"] and len(imported().rows) == 5


def test_a_repeated_row_is_named_and_is_an_error_only_with_other_values(coco):
    images, other = made_up(IDS), made_up(IDS, seed=1)
    text = Path(write_tsv(images)).read_text()
    coco.write("f.tsv", text + tsv_line(12, *images[12]))
    coco.capt("extract-features --import f.tsv")
    assert "f.tsv, line 7" in coco.said
    shutil.rmtree(".run/features.parts")
    coco.write("f.tsv", text + tsv_line(12, *other[12]))
    coco.refused("extract-features --import f.tsv", "f.tsv, line 7", "image 12", "f.tsv, line 2")
    coco.capt("extract-features --import f.tsv --skip-damaged")
    np.testing.assert_allclose(imported()["12"].features, images[12][0], atol=1e-3)


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_a_pickle_is_never_loaded(coco):
    folder = write_folder(made_up(IDS))
    np.savez(f"{folder}/13.npz", feat=np.array([Trap()]))
    coco.refused(f"extract-features --import {folder}", "13.npz", "pickle")
    np.savez(f"{folder}/13.npz", x=np.ones((4, 6)), info=np.array(Trap()))
    coco.capt(f"extract-features --import {folder}")
    coco.write("f.pkl", pickle.dumps(Trap()))
    coco.refused("extract-features --import f.pkl", "f.pkl", "pickle")
    assert not Path("sprung").exists()


def test_what_is_not_this_datasets_features_is_refused(coco):
    coco.write("page.hdf5", "<html>404")
    coco.write("cut.hdf5", Path(write_hdf5(made_up(IDS))).read_bytes()[:3000])
    Path("huge").mkdir()
    with Path("huge/11.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False, "shape": (10**12, 6)}
        )
    write_tsv(made_up(IDS[:3]), "a.tsv")
    write_tsv(made_up(IDS[3:], width=8), "b.tsv")
    for flags, names in {
        "typo.tsv": ["typo.tsv"],
        "page.hdf5": ["page.hdf5", "web page"],
        "cut.hdf5": ["cut.hdf5", "cut short"],
        "mine.csv": ["mine.csv", "line 1"],
        "huge": ["11.npy", "16,777,216"],
        "a.tsv --import b.tsv": ["b.tsv", "8"],
        write_tsv(made_up(["x", "y"])): ["x, y", "11"],
    }.items():
        coco.refused(f"extract-features --import {flags}", *names)


def test_a_grid_gets_its_cells_and_regions_without_boxes_get_a_warning(coco):
    Path("talk").mkdir()
    grid = np.arange(2 * 2 * 6, dtype=np.float32).reshape(2, 2, 6)
    np.save("talk/11.npy", grid)
    np.save("talk/12.npy", grid.transpose(2, 0, 1))
    np.save("talk/13.npy", np.asfortranarray(grid.reshape(4, 6)))
    np.savez("talk/14.npz", x=grid[0], bbox=[[0, 0, 50, 20], [10, 10, 20, 20]], image_w=100, image_h=40)
    coco.capt("extract-features --import talk")
    for id in ("11", "12", "13"):
        assert imported()[id].features.tolist() == grid.reshape(4, 6).tolist()
    assert imported()["11"].boxes[1].tolist() == imported()["12"].boxes[1].tolist() == [0.5, 0, 1, 0.5]
    assert imported()["14"].boxes[0].tolist() == [0, 0, 0.5, 0.5]
    assert coco.result.warned("1 image", "boxes")


def test_a_stopped_import_goes_on(coco, monkeypatch):
    add, calls = parts.PartWriter.add, []

    def add_and_signal(*arguments):
        calls.append(add(*arguments))
        if len(calls) == 2:
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(parts.PartWriter, "add", add_and_signal)
    coco.capt(f"extract-features --import {write_tsv(made_up(IDS))}", code=75)
    coco.capt("extract-features")
    assert coco.result.features == (4, 2, 0)


def test_memory_stays_far_below_the_size_of_the_file(coco, monkeypatch):
    coco.capt(f"extract-features --import {write_tsv(made_up(IDS))} --out warm.h5")
    coco.write("mine.csv", "\n".join(f"{id},a dog" for id in range(120)))
    coco.prepare("--captions mine.csv")
    file = write_tsv(made_up(range(120), width=8192))
    monkeypatch.setattr(parts, "_PART_BYTES", 1 << 19)
    tracemalloc.start()
    try:
        coco.capt(f"extract-features --import {file}")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < Path(file).stat().st_size / 4


@pytest.mark.parametrize("folder", ["", "cocobu_att", "cocobu_box_relative"])
def test_real_bottom_up_features(user, shared, folder):
    data = shared / "data/bottom-up"
    user.prepare(f"--captions {data}/dataset_coco_testing.json")
    user.capt(f"extract-features --import {data / folder}")
    images = json.loads((data / "dataset_coco_testing.json").read_text())["images"]
    assert len(images) == len(imported().rows) == 5
    for id in (image["cocoid"] for image in images):
        regions = imported()[str(id)]
        np.testing.assert_allclose(
            regions.features, np.load(data / f"cocobu_att/{id}.npy"), rtol=1e-3, atol=1e-4
        )
        np.testing.assert_allclose(regions.boxes, np.load(data / f"cocobu_box_relative/{id}.npy"), atol=1e-6)
