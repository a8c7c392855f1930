"""The files that published data sets and labelling tools come as."""

import json
from pathlib import Path

import pytest

from capt.artifacts.dataset import read_dataset


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    return name


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


@pytest.fixture
def prepare(run_capt):
    def run(content, files=("a.jpg", "b.jpg"), flags="", code=0, captions="mine"):
        for file in files:
            write(f"images/{file}", file)
        if content is not None:
            write(captions, content)
        said = run_capt(f"prepare -c grid --run-dir run --captions {captions} --images images {flags}", code)
        return (
            said.err if code else {e.file: e.captions for e in read_dataset(Path("run/dataset.json")).entries}
        )

    return run


@pytest.fixture
def bleu(run_capt):
    def run(results, references, flags=""):
        said = run_capt(
            f"score {write('r', results)} --references {write('refs', references)} --json {flags}"
        )
        return round(said.json["metrics"]["Bleu_1"], 4)

    return run


def task(file, *annotations, **data):
    def typed(text):
        return {"from_name": "answer", "type": "textarea", "value": {"text": [text]}}

    return {
        "data": {"image": f"/data/upload/7/0badcafe-{file}"} | data,
        "annotations": [{"result": [typed(text)], "was_cancelled": "skip" in text} for text in annotations],
        "predictions": [{"result": [typed("a guess")]}],
    }


def chat(file, *answers):
    turns = [turn for text in answers for turn in (("human", "<image> What is it?"), ("gpt", text))]
    return {"image": file, "conversations": [{"from": who, "value": text} for who, text in turns]}


def said(role, text):
    return {"role": role, "content": [{"type": "text", "text": text}]}


LANGUAGES = [
    {"image/key": key, "id": {"caption": ["Anjing."]}, "de": {"caption": texts, "caption/tokenized": ["x ."]}}
    for key, texts in (("a", ["One dog.", "A pup."]), ("b", ["A cat."]))
]
ROWS = [("a", "One dog."), ("a", "A pup."), ("b", "A cat.")]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ([task("a.jpg", "One dog.", "skip", "A pup.", caption="a draft"), task("b.jpg", "A cat.")], ""),
        ([{"captioning": f"/data/upload/7/0badcafe-{key}.jpg", "caption": text} for key, text in ROWS], ""),
        ('image,caption\na.jpg,"{""text"": [""One dog."", ""A pup.""]}"\nb.jpg,A cat.\n', ""),
        ([{"image": f"/data/local-files/?d={key}.jpg", "caption": text} for key, text in ROWS], ""),
        ([{"image": f"{key}.jpg", "summary": text, "messages": []} for key, text in ROWS], ""),
        ("coco2017\tblip\n" + "".join(f"{key}.jpg\t{text}\n" for key, text in ROWS), ""),
        ([chat(f"{key}.jpg", text) for key, text in ROWS], ""),
        (
            [
                {"images": [f"{k}.jpg"], "messages": [said("user", "?"), said("assistant", t)]}
                for k, t in ROWS
            ],
            "",
        ),
        ("".join(f"{key}.jpg#zhc#{n} {text}\n" for n, (key, text) in enumerate(ROWS)), ""),
        ({"a": ["One dog.", "A pup."], "b": "A cat."}, ""),
        (lines(*LANGUAGES), "--language de"),
        ("image,caption_fr,caption_de\n" + "".join(f"{k}.jpg,Non,{t}\n" for k, t in ROWS), "--language de"),
        (
            "image,lang,text\n" + "".join(f"{k}.jpg,fr,Non\n{k}.jpg,DE,{t}\n" for k, t in ROWS),
            "--language de",
        ),
        (
            {
                "images": [{"id": ord(key), "file_name": key} for key, _ in ROWS],
                "annotations": [{"image_id": ord(key), "caption": text} for key, text in ROWS],
            },
            "",
        ),
    ],
)
def test_each_format_gives_the_same_captions(prepare, content, flags):
    assert prepare(content, flags=flags) == {"a.jpg": ["One dog.", "A pup."], "b.jpg": ["A cat."]}


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (lines(*[each | {"en": each["de"]} for each in LANGUAGES]), "", "several languages"),
        (lines(*LANGUAGES), "--language fr", "no column of captions in `fr`"),
        ("image,lang,text\na.jpg,fr,Non\n", "--language de", "no row in the language de"),
        ("a.jpg#0\tA dog.\n", "--language de", "--language picks"),
        ([chat("a.jpg", "A dog.", "Yes.")], "", "2 answers"),
        ({"images": ["a.jpg", "b.jpg"], "captions": ["A dog.", "A cat."]}, "", "several images and several"),
        ({"train": ["a.jpg"], "val": ["b.jpg"]}, "", "neither `images` nor"),
        (
            [task("a.jpg", "A dog."), task("a.jpg", "A cat.", image="/data/upload/7/12345678-a.jpg")],
            "",
            "both",
        ),
        ({"images": [{"id": 1, "file_name": n} for n in "ab"], "annotations": []}, "", "more than once"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(prepare, content, flags, cause):
    assert cause in prepare(content, flags=flags, code=2)


def test_label_studios_own_copy_of_a_picture_is_preferred(prepare):
    assert prepare([task("a.jpg", "A dog.")], ["a.jpg", "0badcafe-a.jpg"]) == {"0badcafe-a.jpg": ["A dog."]}


def test_a_first_row_whose_name_has_no_suffix_is_no_header(prepare):
    found = prepare("ROCO_001\t MRI\t\nROCO_002\t A scan, of a knee.\n", ["ROCO_001.jpg", "ROCO_002.png"])
    assert found == {"ROCO_001.jpg": ["MRI"], "ROCO_002.png": ["A scan, of a knee."]}


def test_the_views_of_a_study_share_its_report_and_its_split(prepare):
    studies = [
        {"id": f"s{n}", "report": f"Study {n}.", "image_path": [f"{n}/0.png", f"{n}/1.png"]}
        for n in range(20)
    ]
    found = prepare(studies, [file for study in studies for file in study["image_path"]], "--held-out 0.3")
    assert found == {f"{n}/{view}.png": [f"Study {n}."] for n in range(20) for view in (0, 1)}
    entries = read_dataset(Path("run/dataset.json")).entries
    assert len({(entry.captions[0], entry.split) for entry in entries}) == 20


def test_rows_that_share_a_view_share_a_split(prepare):
    pairs = [(f"{n}{one}.png", f"{n}{other}.png") for n in range(12) for one, other in ("ab", "cd", "bc")]
    rows = [{"images": list(pair), "caption": pair[0][:-5] + " x"} for pair in pairs]
    prepare(rows, {file for pair in pairs for file in pair}, "--held-out 0.3")
    entries = read_dataset(Path("run/dataset.json")).entries
    assert len({(entry.captions[0], entry.split) for entry in entries}) == 12


def test_a_number_finds_cocos_file_unless_a_file_has_that_very_name(prepare):
    rows = lines(*({"image_id": id, "caption": id} for id in ("7", "70", "8")))
    found = prepare(rows, ["000000000007.jpg", "COCO_val2014_000000000070.jpg", "8.jpg", "000000000008.jpg"])
    assert found == {"000000000007.jpg": ["7"], "COCO_val2014_000000000070.jpg": ["70"], "8.jpg": ["8"]}


def test_texts_may_be_in_a_folder_of_their_own(prepare, run_capt):
    write("texts/a.txt", "One dog.\nA pup.\n")
    write("texts/b.jpg.txt", "A cat.")
    assert "--images" in run_capt("prepare -c grid --run-dir other --captions texts", code=2).err
    assert prepare(None, captions="texts") == {"a.jpg": ["One dog.", "A pup."], "b.jpg": ["A cat."]}


@pytest.mark.parametrize(
    ("result", "reference"),
    [
        ({"image_id": 42}, {"image": "val2014/COCO_val2014_000000000042.jpg"}),
        ({"seg_id": "42", "image": "COCO_val2014_000000000042.jpg"}, {"seg_id": "42"}),
        ({"image": "a.jpg"}, {"image": "/data/upload/1/0badcafe-a.jpg"}),
    ],
)
def test_results_and_references_may_name_an_image_in_two_ways(bleu, result, reference):
    other = dict.fromkeys(reference, "420" if "seg_id" in reference else "000000000420.jpg")
    references = lines(other | {"refs": ["no such words"]}, reference | {"refs": ["a dog runs far"]})
    assert bleu([result | {"hyp": "a dog sits far"}], references) == 0.75


def test_references_may_be_files_with_a_line_for_each_image(bleu, run_capt):
    write("1.en", "\na cat\n")
    write("names", "a.jpg\r\nb.jpg")
    more = "--references 1.en --references names"
    assert bleu({"a.jpg": "one dog", "b.jpg": "a cat"}, "one pup\ntwo cats\n", more) == 0.75
    write("1.en", "a cat\n")
    assert "1.en has 1 line, and names has 2" in run_capt(f"score r --references refs {more}", code=2).err
    write("1.en", "a dog\n\n")
    assert bleu({"a.jpg": "one dog", "b.jpg": "a cat"}, "one pup\ntwo cats\n\n\n", more) == 0.5
    assert "one must have" in run_capt("score r --references refs --references 1.en", code=2).err


def test_tokens_that_are_given_keep_their_case_and_punctuation(bleu, run_capt):
    results, references = {"1": "Lungs  clear . ok"}, {"1": ["lungs clear , ok"]}
    assert (bleu(results, references), bleu(results, references, "--tokenizer none")) == (1.0, 0.5)
    assert "tokenizer:none" in run_capt("score r --references refs --tokenizer none --json").json["signature"]
