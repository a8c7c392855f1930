import io
import json
import zipfile

import openpyxl
import pytest

from capt.artifacts.caption_formats.columns import ColumnOptions
from capt.artifacts.caption_formats.sources import read_captions, read_source
from capt.core.errors import InputError

CAPTIONS = {"a.jpg": ["A dog, running", "A café"], "b.jpg": ['A "stop" sign']}
ROWS = [(file, caption) for file, captions in CAPTIONS.items() for caption in captions]
CSV = 'image,caption\na.jpg,"A dog, running"\na.jpg,A café\nb.jpg,"A ""stop"" sign"\n'


def joined(pattern, header=""):
    return header + "".join(pattern.format(*row, n=number) + "\n" for number, row in enumerate(ROWS))


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def read(folder, content, **columns):
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    (folder / "mine").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_source(folder / "mine", ColumnOptions(**columns)).images


SAME = {
    "csv": CSV,
    "bom and crlf": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CSV.replace("\n", "\r"),
    "utf-16": CSV.encode("utf-16"),
    "utf-32": CSV.encode("utf-32"),
    "title and blank rows": "My pictures, 2024\n\n,\n" + CSV.replace("café\n", "café\n,\n\n"),
    "two files joined": CSV.replace("b.jpg", "\ufeffimage,caption\nb.jpg"),
    "remark": CSV + "# checked in May\n",
    "backslash escapes": CSV.replace('""', '\\"'),
    "unquoted commas": joined("{},{}", "image,caption\n"),
    "unquoted commas in the middle": joined("{},{},train", "image,caption,split\n"),
    "unquoted commas first": joined("{1},{0}", "caption,image\n"),
    "semicolons": joined("{};{};;", "sep=;\nFile Name;DESCRIPTION;;\n"),
    "tsv": joined("{}\t{}", " Image \t Text \n"),
    "no header": joined("{},{}"),
    "no header, numbered": joined("{}\t{n}\t{}"),
    "other names": joined("{};{}", "Bild;Beschreibung\n"),
    "pandas' index": joined("{n},{},{}", ",image,caption\n"),
    "row ids": joined("{n},{},{}", "id,image,caption\n"),
    "kaggle flickr30k": joined("{}| {n}| {}", "image_name| comment_number| comment\n").replace("1|", "1  "),
    "tokens": joined("{}#{n}\t{}"),
    "tokens from a spreadsheet": CSV.partition("\n")[2]
    .replace("a.jpg", '"a.jpg#0"')
    .replace("b.jpg", '"b.jpg#0"'),
    "a column each": 'image;caption_1;caption_2;text\na.jpg;A dog, running;A café;x\nb.jpg;A "stop" sign;;y',
    "python lists": "image\traw\n" + "\n".join(f"{file}\t{texts}" for file, texts in CAPTIONS.items()),
    "numpy lists": "image\traw\na.jpg\t['A dog, running' 'A café']\nb.jpg\t['A \"stop\" sign']",
    "json lines": "\n".join(json.dumps({"file_name": file, "text": text}) for file, text in ROWS),
    "json lines with remarks": "".join(f"# 2\n{json.dumps({'image': f, 'text': t})}\n" for f, t in ROWS),
    "json list": [{"Image": f".\\{file}", "captions": texts} for file, texts in CAPTIONS.items()],
    "json under a key": {"data": [{"image": {"path": file}, "caption": text} for file, text in ROWS]},
    "json object": CAPTIONS,
    "json object with a key twice": "{" + ",".join(f'"{f}": {json.dumps(text)}' for f, text in ROWS) + "}",
    "excel": workbook(
        notes=[["Read me"]], data=[["Title"], [], [None, "Image", "Caption"], *((None, *row) for row in ROWS)]
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_captions(tmp_path, form):
    images = read(tmp_path, SAME[form])
    assert [(image.id, image.file, image.captions) for image in images] == [
        (file, file, captions) for file, captions in CAPTIONS.items()
    ]


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (
            "image,text,description\na.jpg,x,y",
            "more than one column that may be the caption.*--caption-column",
        ),
        ("image,de,fr\na.jpg,x,y", "`de`, `fr`: choose with --caption-column"),
        ("before,after,caption\na.jpg,b.jpg,x", "more than one column.*--image-column"),
        ("what,how\nx,y", "no column that names the images"),
        ("image,title,caption\na.jpg,x,y\nb.jpg,one, two,three", "line 3, has 4 fields where 3"),
        ('image,caption\na.jpg,"A dog\nb.jpg,A 12" disc\n', "line 2, opens a quote"),
        ('image,caption\na.jpg,"A dog\nb.jpg,A disc of 12"\n', "line 2, opens a quote"),
        ("image,caption\na.jpg,A dog\nrunning\n", 'line 3: "running" is not a row'),
        ("image_id,caption\n42,A dog\nrunning\n", 'line 3: "running" is not a row'),
        ("a.jpg#0\tA dog\tchecked\nb.jpg#0\tA cat\tchecked", "no header"),
        ("image,caption\na.jpg,x\n,y\n", "line 3: it names no image"),
        ("image,caption\na.jpg,#NAME?\n", "line 2: the caption is a spreadsheet's error"),
        ("image_id,caption\n1.23E+11,x\n", "line 2: .* lost digits"),
        ("image_id,file,caption\n1,a.jpg,x\n1,b.jpg,y", "line 3: the id 1 is both a.jpg and b.jpg"),
        ("image,caption,split\na.jpg,x,holdout\n", 'line 2: the split is "holdout"'),
        ('{"image": "a.jpg", "text": "x"}\n{"image": "b.jpg", "text": 3}', "line 2: the caption is 3"),
        ('{"image": "a.jpg", "text": "x"}\n{"image": "b.j', "line 2, is not one whole"),
        ("a.jpg#0\tx\nb.jpg\ty", "line 2, is not `name.jpg#0"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as .xlsx"),
        (b"\x1f\x8b\x08", "gzip"),
        (workbook(a=[["image", "text"], ROWS[0]], b=[["image", "text"], ROWS[1]]), "sheets a, b.*--sheet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_what_is_ambiguous_is_refused_with_its_cause(tmp_path, content, phrase):
    with pytest.raises(InputError, match=f"mine.*{phrase}"):
        read(tmp_path, content)


def test_a_quoted_caption_may_span_lines_and_a_bare_quote_in_tsv_is_text(tmp_path):
    assert read(tmp_path, 'image,caption\na.jpg,"A dog,\nrunning"\n')[0].captions == ["A dog,\nrunning"]
    images = read(tmp_path, 'image\tcaption\na.jpg\t"A dog\nb.jpg\tA disc of 12"\n')
    assert [image.captions for image in images] == [['"A dog'], ['A disc of 12"']]


def test_flags_name_other_columns_in_any_case(tmp_path):
    text = "Nr,vorher,nachher,de 1,de 2,fr,Teil\n007,a.jpg,b.jpg,x,y,z,Validation"
    columns = {"image_column": "NACHHER", "caption_column": "de", "id_column": "nr", "split_column": "teil"}
    (image,) = read(tmp_path, text, **columns)
    assert (image.id, image.file, image.captions, image.split) == ("007", "b.jpg", ["x", "y"], "val")
    with pytest.raises(InputError, match=r"no column `en`\. It has `Nr`"):
        read(tmp_path, text, **columns | {"caption_column": "en"})


def test_a_tables_whole_numbers_are_numeric_ids(tmp_path):
    assert [i.id for i in read(tmp_path, "image_id,caption\n42,x\n43.0,y\n0012,z")] == [42, 43, "0012"]
    assert [i.id for i in read(tmp_path, [{"image_id": "42", "caption": "x"}])] == ["42"]
    coco = {"images": [{"id": 42.0}], "annotations": [{"image_id": 42, "caption": "x"}]}
    assert [(str(i.id), i.captions) for i in read(tmp_path, coco)] == [("42", ["x"])]


def test_sheets_named_like_splits_are_splits_and_a_flag_picks_one(tmp_path):
    book = workbook(Train=[["image", "text"], ROWS[0]], Test=[["image", "text"], ROWS[2]])
    assert [(image.id, image.split) for image in read(tmp_path, book)] == [
        ("a.jpg", "train"),
        ("b.jpg", "test"),
    ]
    assert [image.id for image in read(tmp_path, book, sheet="test")] == ["b.jpg"]


@pytest.mark.parametrize("cell", ["Korea, South|Peru", "Korea, South; Peru", "['Korea, South', 'Peru']"])
def test_a_charts_labels_come_from_a_cell_or_a_list(tmp_path, cell):
    for content in (
        f"image\tcaption\tlabels\na.png\tx\t{cell}",
        [{"image": "a.png", "text": "x", "labels": cell}],
    ):
        assert read(tmp_path, content)[0].labels == ["Korea, South", "Peru"]
    assert read(tmp_path, [{"image": "a.png", "text": "x", "labels": [2019, "A"]}])[0].labels == ["2019", "A"]


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("image,caption\na.jpg," + "x" * 20_001, "20,001 characters, and the limit is 20,000"),
        ("image,caption\n" + "x" * 1000 + ".jpg,y", "more than 1,000 characters"),
        ("image,caption" + ",x" * 999 + "\na.jpg,y", "more than 1,000 columns"),
        ("[" * 200_000, "nested too deeply"),
    ],
    ids=["caption", "name", "columns", "nesting"],
)
def test_what_is_past_a_limit_is_refused(tmp_path, content, phrase):
    with pytest.raises(InputError, match=phrase):
        read(tmp_path, content)


def test_a_file_past_the_limit_is_refused_unread_and_so_is_a_workbook_that_would_unpack_to_one(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(3 << 30)
    with pytest.raises(InputError, match=r"3\.0 GiB, and capt reads up to 2 GiB"):
        read_captions(tmp_path / "huge")
    with zipfile.ZipFile(tmp_path / "book", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = 3 << 30
    with pytest.raises(InputError, match=r"3\.0 GiB"):
        read_captions(tmp_path / "book")


def test_flickr8k_as_kaggle_has_it_gives_the_token_files_captions(shared, tmp_path):
    tokens = shared / "data/flickr8k/Flickr8k.token.txt"
    rows = [line.split("\t") for line in tokens.read_text().splitlines() if ".jpg#" in line]
    expected = [text.strip() for _, text in rows]
    assert sum(('"' in text) for text in expected) > 5
    bars = "image_name| comment_number| comment\n" + "\n".join(
        f"{name.replace('#', '| ')}| {text}" for name, text in rows
    )
    for images in (read(tmp_path, bars), [i for i in read_captions(tokens) if i.file.endswith(".jpg")]):
        assert [text for image in images for text in image.captions] == expected


def test_a_list_that_each_row_repeats_is_taken_once_and_two_peoples_equal_captions_are_kept(tmp_path):
    rows = [{"image": "a.jpg", "captions": texts} for texts in (["x", "y", "x"], ["y", "x", "x"], ["z", "y"])]
    assert read(tmp_path, rows)[0].captions == ["x", "y", "x", "z", "y"]
    assert read(tmp_path, "image,text1,text2\na.jpg,x,y\na.jpg,x,y")[0].captions == ["x", "y"]
    assert read(tmp_path, "image,text\na.jpg,x\na.jpg,x")[0].captions == ["x", "x"]


def test_captions_marked_as_spam_or_as_stock_phrases_are_left_out(tmp_path):
    flags = {"A dog": (False, False), "good": (True, False), "Too blurred": (False, True)}
    rows = [{"image_id": 1, "caption": t, "is_rejected": r, "is_precanned": p} for t, (r, p) in flags.items()]
    table = "\n".join(",".join(map(str, row)) for row in [rows[0], *map(dict.values, rows)])
    for content in ({"images": [{"id": 1}], "annotations": rows}, rows, table):
        assert read(tmp_path, content)[0].captions == ["A dog"]
