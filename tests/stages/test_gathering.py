import json
import re
from collections import Counter
from pathlib import Path

import pytest

from capt.stages.evaluation import evaluate

NAMES = [f"{number}.jpg" for number in range(60)]


def table(names, header="image,caption", row="{name},a dog"):
    return "\n".join([header, *(row.format(name=name, n=n, group=n // 3) for n, name in enumerate(names))])


def splits(images):
    return {image["id"]: image["split"] for image in images}


@pytest.mark.parametrize(
    "spelling",
    [
        "pets\\{}.jpg",
        "./pets/{}.jpg",
        "PETS/{}.JPG",
        "C:\\Users\\me\\images\\pets\\{}.jpg",
        "{here}/images/pets/{}.jpg",
    ],
)
def test_any_spelling_of_a_path_gives_the_same_dataset(user, spelling):
    user.pictures(*(f"images/pets/{name}" for name in NAMES))
    user.write("clean.csv", table(f"pets/{name}" for name in NAMES))
    user.write("mine.csv", table(spelling.format(n, here=Path.cwd()) for n in range(60)))
    assert user.prepare("--captions mine.csv --images images") == user.prepare(
        "--captions clean.csv --images images"
    )


def test_names_are_found_in_nested_folders_with_any_case_or_no_suffix(user):
    user.pictures("2023/may/A.JPG", "2024/b.png", "2024/cafe\u0301.jpeg", ".thumbnails/b.png")
    user.write("mine.csv", table(["a.jpg", "b", "café.jpg"]))
    files = [image["file"] for image in user.prepare("--captions mine.csv")]
    assert files == ["2023/may/A.JPG", "2024/b.png", "2024/cafe\u0301.jpeg"]


def test_a_name_is_never_matched_with_another_folders_file(user):
    user.pictures("cats/1.jpg", "dogs/1.jpg", "2.jpg")
    user.write("mine.csv", table(["1.jpg"]))
    user.refused("prepare --captions mine.csv", "mine.csv", "cats/1.jpg", "dogs/1.jpg")
    user.write("mine.csv", table(["hens/2.jpg", "owls/2.jpg"]))
    user.refused("prepare --captions mine.csv", "hens/2.jpg", "owls/2.jpg")
    user.write("mine.csv", table(["cats/1.jpg", "birds/1.jpg"]))
    assert [image["file"] for image in user.prepare("--captions mine.csv")] == ["cats/1.jpg", "birds/1.jpg"]
    assert user.result.warned("birds/1.jpg")


def test_a_link_that_leads_back_is_followed_once_and_too_deep_a_tree_is_refused(user):
    user.pictures("mine/a/1.jpg", "elsewhere/2.jpg")
    Path("mine/a/back").symlink_to("..")
    Path("mine/more").symlink_to("../elsewhere")
    assert [image["file"] for image in user.prepare("--images mine")] == ["a/1.jpg", "more/2.jpg"]
    user.pictures("mine/" + "x/" * 40 + "3.jpg")
    user.refused("prepare --images mine", "mine", "32")


def test_a_text_file_beside_each_image_and_a_change_to_one_is_noticed(user):
    user.pictures("mine/a.JPG", "mine/sub/b.png", "mine/c.jpg")
    user.write("mine/a.txt", "A dog\r\n\r\nA café\r\n", "utf-8-sig")
    user.write("mine/sub/b.png.txt", "A cat", "utf-16")
    captions = {image["id"]: image["captions"] for image in user.prepare("--images mine")}
    assert captions == {"a.JPG": ["A dog", "A café"], "c.jpg": [], "sub/b.png": ["A cat"]}
    assert user.result.warned("c.jpg")
    user.capt("prepare")
    assert user.result.up_to_date
    for file in ("mine/c.txt", "mine/a.txt", "mine/d.jpg"):
        user.write(file, "A bird")
        user.capt("prepare")
        assert user.result.ran == ["prepare"]


def test_an_image_that_turns_up_in_another_folder_is_noticed(user):
    user.pictures("a.jpg")
    user.write("mine.csv", table(["a.jpg", "b.jpg"]))
    user.prepare("--captions mine.csv")
    user.pictures("late/B.JPG")
    user.capt("prepare")
    assert "late/B.JPG" in Path(".run/dataset.json").read_text()


def test_a_hugging_face_folder_has_its_splits_in_subfolders(user):
    user.pictures("set/train/1.jpg", "set/validation/1.jpg", "set/test/2.jpg")
    user.write("set/train/metadata.jsonl", {"file_name": "1.jpg", "text": "x"})
    user.write("set/validation/metadata.csv", "file_name,text\n1.jpg,y")
    user.write("set/test/metadata.jsonl", {"file_name": "2.jpg", "text": "z"})
    assert [(i["file"], i["split"], i["captions"]) for i in user.prepare("--captions set")] == [
        ("test/2.jpg", "test", ["z"]),
        ("train/1.jpg", "train", ["x"]),
        ("validation/1.jpg", "val", ["y"]),
    ]


def coco(files, first=0, captioned=True):
    images = [{"id": id, "file_name": file} for id, file in enumerate(files, first)]
    captions = [{"image_id": image["id"], "caption": "a dog"} for image in images]
    return {"images": images} | ({"annotations": captions} if captioned else {})


def test_a_coco_file_for_each_split_and_image_info_for_the_test_server(user):
    for first, split in enumerate(["train", "val", "test"], 7):
        user.pictures(f"coco/{split}2014/{split}.jpg")
        user.write(f"coco/annotations/{split}.json", coco([f"{split}.jpg"], first, split != "test"))
    flags = " ".join(f"--{split} coco/annotations/{split}.json" for split in ("train", "val", "test"))
    assert [tuple(image.values()) for image in user.prepare(f"{flags} --images coco")] == [
        (7, "train2014/train.jpg", "train", ["a dog"]),
        (8, "val2014/val.jpg", "val", ["a dog"]),
        (9, "test2014/test.jpg", "test", []),
    ]
    assert splits(user.prepare("--captions coco/annotations/test.json --images coco")) == {9: "test"}


def test_files_that_each_count_from_zero_keep_their_images_apart(user):
    for split in ("train", "test"):
        user.pictures(f"{split}/1.jpg")
        user.write(f"{split}/coco.json", coco(["1.jpg"]))
    images = user.prepare("--train train/coco.json --test test/coco.json")
    assert splits(images) == {"train/1.jpg": "train", "test/1.jpg": "test"}
    assert "ids (0)" in user.said


def test_a_bare_folder_is_a_test_split_wherever_it_is(user):
    user.pictures(*(f"images/{name}" for name in NAMES), "new/x.png")
    user.write("mine.csv", table(NAMES))
    images = user.prepare("--captions mine.csv --images images --test new")
    assert len(images) == 61
    assert [(i["id"], i["file"]) for i in images if i["split"] == "test"] == [("x.png", "../new/x.png")]
    assert splits(user.prepare("--images new")) == {"x.png": "test"}


def test_the_split_is_seeded_and_does_not_depend_on_order_or_on_the_suffix(user):
    user.write("mine.csv", table(NAMES))
    user.write("other.csv", table(name.replace("jpg", "PNG") for name in reversed(NAMES)))
    first = list(splits(user.prepare("--captions mine.csv")).values())
    assert first == list(splits(user.prepare("--captions other.csv")).values())[::-1]
    assert first != list(splits(user.prepare("--captions mine.csv --split-seed 1")).values())


def test_a_handful_of_images_still_fills_every_split(user):
    user.write("mine.csv", table(NAMES[:3]))
    assert sorted(splits(user.prepare("--captions mine.csv")).values()) == ["test", "train", "val"]
    assert re.search("val|test", " ".join(user.result.warnings))


@pytest.mark.parametrize("flag", ["Product", "folder"])
def test_a_group_shares_a_split(user, flag):
    user.write("mine.csv", table(range(300), "image,caption,product", "{group}/{n}.jpg,a dog,{group}"))
    found = list(splits(user.prepare(f"--captions mine.csv --group-by {flag}")).values())
    assert found[0::3] == found[1::3] == found[2::3]
    assert Counter(found) == pytest.approx({"train": 240, "val": 30, "test": 30}, abs=25)


def test_a_group_follows_its_listed_member_and_one_that_is_parted_is_named(user):
    user.write("mine.csv", table(NAMES, "image,caption,product", "{name},a dog,p{group}"))
    user.write("test.txt", "image\n0.jpg\n3\n")
    user.write("val.txt", '"4.JPG",\n')
    found = splits(user.prepare("--captions mine.csv --group-by product --test test.txt --val val.txt"))
    assert [found[name] for name in NAMES[:7]] == ["test"] * 4 + ["val", "test", "train"]
    assert user.result.warned("p1")


def test_an_image_in_two_splits_is_named_and_held_out(user):
    user.pictures("a.jpg", "b.jpg")
    user.write("copy.jpg", "b.jpg")
    user.write("mine.csv", "image,text,split\na.jpg,x,test\na.jpg,y,train\nb.jpg,x,train\ncopy.jpg,x,val")
    assert splits(user.prepare("--captions mine.csv"))["a.jpg"] == "test"
    assert user.result.warned("a.jpg (test)")
    assert user.result.warned("b.jpg (train)", "copy.jpg (val)")


def test_an_image_in_the_files_of_two_splits_keeps_its_captions_once(user):
    user.write("train.csv", table(NAMES[:2]))
    user.write("test.csv", table(NAMES[1:3]))
    images = user.prepare("--train train.csv --test test.csv --held-out 0")
    assert [(i["split"], len(i["captions"])) for i in images] == [("train", 1), ("test", 1), ("test", 1)]
    assert "1.jpg (test)" in user.said


def test_the_summary_says_how_the_file_was_read(user):
    user.write("mine.csv", table(NAMES, "Bild;Text;labels", "{name};[red]a dog;A|B"))
    assert user.prepare("--captions mine.csv")[0]["labels"] == ["A", "B"]
    assert re.search("semicolons.*Bild.*Text.*labels", user.said)
    assert "60 captions" in user.said and re.search(r"0\.jpg.*\[red]a dog", user.said)


def test_accents_and_spaces_get_one_form_and_markup_is_kept_with_a_warning(user):
    user.write("mine.json", {"a.jpg": "A\u00a0cafe\u0301\0", "b.jpg": "<b>A</b> dog"})
    assert [i["captions"] for i in user.prepare("--captions mine.json")] == [["A café"], ["<b>A</b> dog"]]
    assert user.result.warned("HTML", "b.jpg")


def test_a_spreadsheet_serves_as_references(user):
    user.write("mine.csv", "Photo;Caption\na.jpg;a dog runs on grass\nb.jpg;a cat sits on a mat")
    user.write("results.json", json.dumps({"a.jpg": "a dog runs on grass", "b.jpg": "a cat sits on a mat"}))
    with pytest.warns(UserWarning, match="2 images"):
        assert evaluate(Path("results.json"), Path("mine.csv")).metrics["Bleu_4"] == pytest.approx(1)


def test_tags_beside_a_caption_file_are_no_caption(user):
    for name in "abc":
        user.pictures(f"mine/{name}.jpg")
        user.write(f"mine/{name}.txt", "solo, grass")
    user.write("mine/a.caption", "A dog")
    assert [i["captions"] for i in user.prepare("--images mine")] == [["A dog"], *[["solo, grass"]] * 2]
    user.write("mine/b.jpg.caption", "A cat")
    assert [i["captions"] for i in user.prepare("--images mine")] == [["A dog"], ["A cat"], []]


def test_a_column_or_a_sheet_that_no_source_has_is_not_ignored(user):
    user.write("coco.json", coco(["a.jpg"]))
    user.write("mine.csv", "image,de\nb.jpg,x")
    user.refused("prepare --captions coco.json --caption-column de", "--caption-column", "coco.json")
    user.refused("score mine.csv --references mine.csv --sheet one", "--sheet")
    assert len(user.prepare("--train mine.csv --test coco.json --caption-column de")) == 2
    assert len(user.prepare("--captions coco.json --caption-column caption")) == 1
