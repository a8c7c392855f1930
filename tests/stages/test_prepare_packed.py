"""Parquet files and WebDataset shards, whose pictures become files of the run."""

import io
import json
import shutil
import tarfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image

from capt.artifacts.dataset import read_dataset

PREPARE = "prepare -c grid --run-dir run --captions"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def picture(shade, format="JPEG"):
    Image.new("L", (8, 8), 20 * shade).save(content := io.BytesIO(), format)
    return content.getvalue()


def row(shade, name=None, **more):
    return {"image": {"bytes": picture(shade), "path": name}, "text": f"shade {shade}"} | more


def parquet(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=2)


def shard(path, members):
    Path(path).parent.mkdir(exist_ok=True)
    with tarfile.open(path, "w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def prepared():
    """Each image by the content of its file."""
    dataset = read_dataset(Path("run/dataset.json"))
    return {(dataset.root / entry.file).read_bytes(): entry for entry in dataset.entries}


def captions():
    return {content: entry.captions for content, entry in prepared().items()}


@pytest.mark.parametrize("names", [["a.jpg", "b.jpg", "c.jpg"], [None] * 3, ["same.jpg"] * 3])
def test_each_picture_of_a_parquet_file_keeps_its_caption_whatever_it_is_called(run_capt, names):
    parquet("train-00000.parquet", [row(n, name) for n, name in enumerate(names)])
    run_capt(f"{PREPARE} train-00000.parquet")
    assert captions() == {picture(n): [f"shade {n}"] for n in range(3)}
    assert {entry.split for entry in prepared().values()} == {"train", "val", "test"}
    assert ([entry.id for entry in prepared().values()] == names) is (names[0] == "a.jpg")


def test_shards_give_splits_and_a_repeated_picture_is_one_held_out_image(run_capt):
    parquet(
        "data/train-00000-of-00001.parquet", [row(0, "0.jpg"), row(1, "1.jpg"), row(1, "1.jpg", text="b")]
    )
    parquet("data/validation-00000-of-00001.parquet", [row(2, "0.jpg")])
    parquet("data/test-00000-of-00001.parquet", [row(3, "0.jpg"), row(0, "1.jpg", text="again")])
    run_capt(f"{PREPARE} data")
    found = {content: (entry.split, sorted(entry.captions)) for content, entry in prepared().items()}
    assert found == {
        picture(0): ("test", ["again", "shade 0"]),
        picture(1): ("train", ["b", "shade 1"]),
        picture(2): ("val", ["shade 2"]),
        picture(3): ("test", ["shade 3"]),
    }


def test_a_parquet_file_of_names_is_a_table_like_any_other(run_capt):
    Path("a.jpg").write_bytes(picture(1))
    parquet("c.parquet", [{"file_name": "a.jpg", "captions": ["one", "two"]}])
    run_capt(f"{PREPARE} c.parquet")
    assert captions() == {picture(1): ["one", "two"]} and not Path("run/unpacked").exists()


def test_of_two_columns_of_pictures_only_the_chosen_one_is_unpacked(run_capt):
    parquet("c.parquet", [{"before": picture(1), "after": picture(2, "PNG"), "text": "a"}])
    assert "--image-column" in run_capt(f"{PREPARE} c.parquet", code=2).err
    run_capt(f"{PREPARE} c.parquet --image-column after")
    assert [file.suffix for file in Path("run/unpacked").iterdir()] == [".png"]
    assert captions() == {picture(2, "PNG"): ["a"]}


def test_a_samples_text_overrules_its_json_and_no_name_leads_out_of_the_run(run_capt):
    about = json.dumps({"caption": "old", "url": "https://example.org/x.jpg"}).encode()
    shard("s/0.tar", {"../../a.jpg": picture(1), "../../a.json": about, "../../a.txt": b"new\n"})
    shard("s/1.tar", {"./b.json": about, "./._b.jpg": b"of macOS", "./b.PNG": picture(2, "PNG")})
    parquet("s/0.parquet", [{"url": "https://example.org/x.jpg", "caption": "an address"}])
    run_capt(f"{PREPARE} s")
    assert captions() == {picture(1): ["new"], picture(2, "PNG"): ["old"]}
    assert {file.parent for file in Path().rglob("*.[jp][pn]g")} == {Path("run/unpacked")}


def test_a_field_that_the_first_sample_lacks_is_not_lost(run_capt):
    shard("0.tar", {"a.jpg": picture(1), "b.jpg": picture(2), "b.txt": b"two"})
    run_capt(f"{PREPARE} 0.tar")
    assert captions() == {picture(1): [], picture(2): ["two"]}
    shard("1.tar", {f"{n}.jpg": picture(1) for n in range(60)} | {"59.txt": b"late"})
    assert "`caption` only after its first 50" in run_capt(f"{PREPARE} 1.tar", code=2).err


def test_archives_that_were_joined_are_read_whole(run_capt):
    for n in (1, 2):
        shard(f"{n}.tar", {f"{n}.jpg": picture(n), f"{n}.txt": b"shade"})
    Path("both.tar").write_bytes(Path("1.tar").read_bytes() + Path("2.tar").read_bytes())
    run_capt(f"{PREPARE} both.tar")
    assert captions() == {picture(1): ["shade"], picture(2): ["shade"]}


def test_an_archive_whose_texts_are_apart_from_their_pictures_is_refused(run_capt):
    shard("0.tar", {"a.jpg": picture(1), "b.jpg": picture(2), "a.txt": b"one", "b.txt": b"two"})
    assert "--sort=name" in run_capt(f"{PREPARE} 0.tar", code=2).err


@pytest.mark.parametrize("name", ["0.tar", "0.parquet"])
def test_a_download_that_was_cut_short_is_refused(run_capt, name):
    shard("0.tar", {"a.txt": b"one", "a.jpg": picture(1), "b.txt": b"two", "b.jpg": picture(2)})
    parquet("0.parquet", [row(1), row(2)])
    whole = Path(name).read_bytes()
    for end in (1700, 2048, 2100) if name == "0.tar" else (len(whole) - 9,):
        Path(name).write_bytes(whole[:end])
        assert f"{name} is damaged or cut short" in run_capt(f"{PREPARE} {name}", code=2).err


def test_planning_unpacks_nothing_and_a_changed_shard_or_lost_pictures_are_noticed(run_capt):
    parquet("data/0.parquet", [row(n) for n in range(3)])
    run_capt("run -c grid --run-dir run --captions data --dry-run")
    assert not Path("run/unpacked").exists()
    run_capt(f"{PREPARE} data")
    assert "wrote" not in run_capt(f"{PREPARE} data").err
    parquet("data/0.parquet", [row(n) for n in range(1, 4)])
    run_capt(f"{PREPARE} data")
    shutil.rmtree("run/unpacked")
    run_capt(f"{PREPARE} data")
    assert captions() == {picture(n): [f"shade {n}"] for n in range(1, 4)}


def test_results_are_scored_against_a_parquet_file_by_its_names(run_capt):
    parquet("c.parquet", [row(1, "a.jpg"), row(2, "b.jpg")])
    Path("r.json").write_text(json.dumps({"b.jpg": "shade 2", "a.jpg": "shade 9"}))
    assert run_capt("score r.json --references c.parquet --json").json["metrics"]["Bleu_1"] == pytest.approx(
        0.75
    )


def test_a_mask_or_an_embedding_is_not_taken_for_the_picture(run_capt):
    Path("a.jpg").write_bytes(picture(1))
    parquet("c.parquet", [{"file_name": "a.jpg", "text": "a", "mask": picture(2, "PNG"), "vector": b"abcd"}])
    run_capt(f"{PREPARE} c.parquet")
    assert captions() == {picture(1): ["a"]}


def test_a_list_of_pictures_is_unpacked_and_a_column_beside_it_names_them(run_capt):
    def chat(n):
        turns = [{"role": "user", "content": "What?"}, {"role": "assistant", "content": f"shade {n}"}]
        return {"images": [row(n)["image"]], "file_name": f"{n}.jpg", "messages": turns}

    parquet("c.parquet", [chat(1), chat(2)])
    run_capt(f"{PREPARE} c.parquet")
    found = {content: (entry.id, entry.captions) for content, entry in prepared().items()}
    assert found == {picture(n): (f"{n}.jpg", [f"shade {n}"]) for n in (1, 2)}


def test_folders_inside_a_shard_give_splits_and_groups(run_capt):
    def members(folders):
        kinds = {"jpg": picture, "txt": lambda _: b"a"}
        return {f"{f}/{n}.{kind}": make(n) for n, f in enumerate(folders) for kind, make in kinds.items()}

    shard("0.tar", members(["test", "test", "val", "train"]))
    run_capt(f"{PREPARE} 0.tar")
    assert [entry.split for entry in prepared().values()] == ["test", "test", "val", "train"]
    shard("1.tar", members("aaabbbcccddd"))
    run_capt(f"{PREPARE} 1.tar --group-by folder --held-out 0.3")
    assert len({(entry.id[0], entry.split) for entry in prepared().values()}) == 4


def test_a_samples_texts_are_read_as_a_folders_are(run_capt):
    members = {"a.jpg": picture(1), "a.txt": b"one\ntwo\n", "b.caption": b"three", "b.jpg": picture(2)}
    members |= {"b.txt": b"tags", "c.rf.9.jpg": picture(3), "c.rf.9.txt": b"four"}
    shard("s/0.tar", members | {"d.jpg": picture(4), "d.json": b'["five", "six"]'})
    shard("s/1.tar", {})
    shard("s/2.tar", {"a.jpg": picture(1), "a.txt": b"one\ntwo\n"})
    run_capt(f"{PREPARE} s")
    assert list(captions().values()) == [["one", "two"], ["three"], ["four"], ["five", "six"]]


def test_files_for_each_split_may_reuse_names_and_the_run_may_be_renamed(run_capt):
    parquet("a.parquet", [row(1, "0.jpg"), row(2, "1.jpg")])
    parquet("b.parquet", [row(3, "0.jpg"), row(1, "1.jpg")])
    Path("loose").mkdir()
    run_capt("prepare -c grid --run-dir old --train a.parquet --test b.parquet --images loose")
    Path("old").rename("run")
    run_capt("prepare --run-dir run")
    found = {content: entry.split for content, entry in prepared().items()}
    assert (found[picture(1)], found[picture(3)], len(found)) == ("test", "test", 3)
