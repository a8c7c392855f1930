import csv
import io
import json
from pathlib import Path

import pytest

from capt.artifacts.caption_formats.results import read_results
from capt.artifacts.caption_rows import Candidate, Row, as_json, as_text
from capt.artifacts.caption_sheet import CaptionSheet
from capt.core.errors import InputError

CAPTIONS = {"0012": 'a "big" dog, running', "b.jpg": "", "7": "a café"}
RECORDS = [{"image_id": id, "caption": caption} for id, caption in CAPTIONS.items()]
CSV = '0012,"a ""big"" dog, running"\nb.jpg,\n7,a café\n'
TSV = "".join(f"{id}\t{caption}\n" for id, caption in CAPTIONS.items())


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "results").write_bytes(text.encode(encoding))
        return {result.id: result.caption for result in read_results(tmp_path / "results")}

    return read


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps([{"id": 99} | record for record in RECORDS]),
        json.dumps({"annotations": RECORDS}),
        json.dumps(CAPTIONS),
        json.dumps(CAPTIONS, indent=2),
        json.dumps({id: [caption] for id, caption in CAPTIONS.items()}),
        json.dumps({id: [{"caption": caption}] for id, caption in CAPTIONS.items()}),
        "\n".join(map(json.dumps, RECORDS)),
        "\r\n\r\n".join(map(json.dumps, RECORDS)) + "\r\n",
        CSV,
        "image_id,caption\n" + CSV,
        ("My results\n\nImage ID,Caption\n" + CSV + ",\n").replace("\n", "\r\n"),
        'score;prediction;file_name\n1;"a ""big"" dog, running";0012\n2;;b.jpg\n3;a café;7\n',
        TSV,
        "id\tcaption\n" + TSV,
        "".join(f"{id}\t{json.dumps([{'caption': caption}])}\n" for id, caption in CAPTIONS.items()),
    ],
)
def test_every_format_gives_the_same_captions_and_keeps_the_ids(read, text):
    assert read(text) == CAPTIONS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_spreadsheets_save_them(read, encoding):
    assert read("image_id,caption\n" + CSV, encoding) == CAPTIONS


def test_json_lines_may_have_one_line(read):
    assert read('{"image_id": 3.0, "caption": "a dog"}\n') == {3: "a dog"}


def test_a_row_of_caption_that_has_nothing_to_say_is_an_empty_caption(read):
    assert read('{"image": "a.png", "status": "no_chart", "caption": null}\n') == {"a.png": ""}


def test_a_line_break_stays_inside_its_caption(read):
    assert read('1,"a\ndog"\n2,a\u2028cat\n') == {"1": "a\ndog", "2": "a\u2028cat"}


@pytest.mark.parametrize("first", ['"stop" on a sign', '"a sign'])
def test_quotes_in_unquoted_tsv_swallow_no_rows(read, first):
    assert read(f'1\t{first}\n2\ta dog\n3\ta nail of 5"\n') == {"1": first, "2": "a dog", "3": 'a nail of 5"'}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no captions"),
        ("[]", "holds no captions"),
        ("<html>", "web page"),
        ('[{"image_id": 1, "caption": "a"}', "cut short"),
        ('["a dog"]', 'entry 1: each result needs "image_id" and "caption"'),
        ('[{"image_id": 1, "words": "a"}]', "has only image_id, words"),
        ('[{"image_id": 1, "caption": null}]', "caption of image 1 is null"),
        ('[{"image_id": true, "caption": "a"}]', "the image id is true"),
        ('{"1": ["a", "b"]}', "Give one text"),
        ('{"1": "a", "2": "b", "1": "c"}', "repeated image ids: 1"),
        ('[{"image_id": 42, "caption": "a"}, {"image_id": "42", "caption": "b"}]', "repeated image ids: 42"),
        ('{"image_id": 1, "caption": "a"}\n{"image_id": 2, "capt', "line 2, is not one whole JSON object"),
        ("image_id,caption\n1,a dog\n2,a cat, asleep\n", "line 3, has 3 field"),
        ('image_id,caption\n1,"a dog\n2,a cat\n', "line 2, opens a quote"),
        ("a dog\na cat\n", "which image each caption is for"),
    ],
)
def test_a_bad_file_is_explained(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


ROWS = [
    Row("pictures/a.jpg", "ok", '"stop" on a sign', alternatives=[Candidate("a sign", -2.0)]),
    Row("pictures/b\tc.jpg", "partial", "=1\nand 2", "a label is unknown"),
    Row("[1].jpg", "error", reason="it is damaged"),
    Row("#2.jpg", "no_chart", reason="no chart was found"),
]
SAID = {row.image: row.caption or "" for row in ROWS}
TEXT = [CaptionSheet(Path("a.tsv"), is_json=False).line_of(row).text for row in ROWS]


def saved_by_a_spreadsheet(lines, delimiter="\t"):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([*line.split("\t"), ""] for line in lines)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(as_text, ROWS)),
        "\n".join([*reversed(TEXT[:3]), *TEXT]),
        "\r\n".join(["Alt text, May", "# a\tb\tc", *TEXT[:2], "", "#checked", *TEXT[2:]]),
        "\n".join(TEXT).replace("\tok\t", "\tchecked by Ann\t").replace("\terror\t", "\tERROR\t"),
        "\n".join(["image\tstatus\tcaption", *TEXT]),
        saved_by_a_spreadsheet(TEXT),
        saved_by_a_spreadsheet(TEXT, ","),
        "\n# checked\n".join(["", *map(as_json, ROWS)]),
        f"[{','.join(map(as_json, ROWS))}]",
    ],
)
def test_whatever_caption_writes_is_read_as_people_have_left_it(read, text):
    assert read(text) == SAID


def test_rows_whose_statuses_were_all_edited_are_read_and_other_columns_are_not_taken_for_them(read):
    assert read("a.jpg\tdone\ta dog\nb.jpg\tfixed\ta cat\n") == {"a.jpg": "a dog", "b.jpg": "a cat"}
    for text, cause in [
        ("a.jpg\ta dog\ta brown dog\n", "has 3 fields"),
        ("a.jpg\tok\ta dog\nrunning\n", "line 2, is not an image, a status"),
        ("a.jpg\tok\ta dog\na.jpg\tok\ta cat\n", "repeated image ids"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(text)


def test_a_picture_that_caption_failed_on_scores_nothing_and_another_file_is_passed_over(
    capt, tmp_path, perfect
):
    rows = [f"all/photos/{n}.png\tok\t{text}" for n, text in enumerate(perfect.values())]
    rows[0] = f"all/photos/0.png\terror\t{perfect[42]}\nall/notes.pdf\terror\tit is no image"
    (tmp_path / "alt.tsv").write_text("\n".join(rows))
    said = capt("score", "alt.tsv", "--references", "references.json", "--json")
    assert (said.json["images"], said.json["metrics"]["ROUGE_L"]) == (4, 0.75)
    assert "no caption for all/photos/0.png," in said.err


def test_a_reason_is_no_caption_under_a_header_either(read):
    text = "caption,image,status\na dog,a.jpg,ok\nit is damaged,b.jpg,error\n"
    assert read(text) == {"a.jpg": "a dog", "b.jpg": ""}


def test_a_list_of_one_caption_in_a_cell_is_that_caption(read):
    assert read("1\t['a dog']\n# so far\n2\t[{'generated_text': 'a cat'}]\n") == {"1": "a dog", "2": "a cat"}
