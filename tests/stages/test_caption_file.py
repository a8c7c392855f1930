"""`capt caption --out`, run again after people, spreadsheets and kills have been at the file."""

import csv
import io
import json
import os
import re
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest
from command_runner import assert_refusal

from capt.artifacts.caption_formats.results import read_results
from capt.artifacts.caption_rows import ChartRow
from capt.stages import read_charts

RELEASED = Path(__file__).parents[1] / "compatibility/7a2f90c/table"
LATER = time.time() + 3600


def read(name, **_):
    """In place of the chart reader: a picture's bytes are what it shows."""
    if not Path(name).is_file() or (shown := Path(name).read_text()) == "damaged":
        return ChartRow(name, "error", reason="it is not an image")
    return ChartRow(name, "ok", f"A café with {shown}. It is open.")


def row(letter, shown=None):
    return f"figs/{letter}.png\tok\tA café with {shown or letter * 3}. It is open.\n"


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


def copies():
    return {path.name: path.read_text() for path in Path().glob("*.previous*")}


@pytest.fixture
def capt(run_capt, tmp_path, monkeypatch):
    (tmp_path / "project/figs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(read_charts, "_row", read)
    for letter in "abc":
        Path(f"figs/{letter}.png").write_text(letter * 3)
        os.utime(f"figs/{letter}.png", (9, 9))  # as an archive leaves them

    def run(arguments="figs --out alt.tsv", code=0):
        result = run_capt(
            f"caption {arguments} --workers 1{' --charts-only' * ('--model' not in arguments)}", code
        )
        assert "--debug" not in result.err, result.err
        return result

    return run


@pytest.fixture
def alt(capt):
    """After a first run, and the correction of b's caption."""
    capt()
    edit("alt.tsv", "bbb", "my words")
    return Path("alt.tsv")


def as_spreadsheet(text, **dialect):
    table = [["n", "image", "checked", "status", "caption"]]
    for number, (image, status, caption) in enumerate(line.split("\t") for line in text.splitlines()):
        table.append([number, image, "yes", status, f'{caption}\nSay "hi"'])
    csv.writer(saved := io.StringIO(), delimiter="\t", **dialect).writerows(table)
    return saved.getvalue().encode("utf-8-sig")


SAVED = {
    "comments": lambda text: f"# by\tAnn\n\n{text}# figs/a.png is next".encode(),
    "statuses": lambda text: text.replace("\tok\t", "\tchecked\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "an edited last row": lambda text: text.replace("ccc", "mine").rstrip().encode(),
    "a shortened last row": lambda text: text.removesuffix(" It is open.\n").encode(),
    "a stray quote": lambda text: text.replace("\tA", '\t"A').encode(),
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "sorted": lambda text: "".join(["image\tstatus\talt\n", *text.splitlines(True)[::-1]]).encode(),
    "spreadsheet": as_spreadsheet,
    "all quoted": lambda text: as_spreadsheet(text, quoting=csv.QUOTE_ALL),
}


@pytest.mark.parametrize("how", SAVED)
def test_edits_stay_to_the_byte_though_the_pictures_are_touched(capt, alt, how):
    alt.write_bytes(saved := SAVED[how](alt.read_text()))
    for picture in Path("figs").iterdir():
        os.utime(picture, (LATER, LATER))
    assert capt().rows == Counter(kept=3) and alt.read_bytes() == saved
    Path("figs/d.png").write_text("ddd")
    assert capt().rows == Counter(ok=1, kept=3) and alt.read_bytes().startswith(saved)
    assert alt.read_text().splitlines()[-1].split() == row("d").split()
    assert capt().rows["kept"] == 4 and not copies()


def test_a_spreadsheets_row_goes_whole_and_the_new_one_is_under_its_columns(capt, alt):
    alt.write_bytes(as_spreadsheet(alt.read_text()))
    Path("figs/a.png").write_text("new")
    capt()
    _, *table = csv.reader(io.StringIO(alt.read_bytes().decode("utf-8-sig"), newline=""), delimiter="\t")
    assert [cells[1] for cells in table] == ["figs/b.png", "figs/c.png", "figs/a.png"]
    assert table[2] == ["", "figs/a.png", "", "ok", "A café with new. It is open."]
    assert alt.read_bytes().startswith(b"\xef\xbb\xbf") and alt.read_bytes().endswith(b"\r\n")


def test_utf_16_is_read_and_another_encoding_is_refused_unharmed(capt, alt):
    text = alt.read_text()
    alt.write_bytes(saved := text.encode("cp1252"))
    assert "line 1" in capt(code=2).err and alt.read_bytes() == saved
    alt.write_bytes(text.encode("utf-16"))
    assert capt().rows["kept"] == 3 and alt.read_text("utf-8-sig") == text


def test_an_edit_that_must_go_is_kept_in_a_copy_that_nothing_replaces(capt, alt):
    Path("figs/a.png").write_text("new")
    assert capt().rows["ok"] == 1 and not copies()  # Nobody had touched its row.
    kept = []
    for shown, flags in [("one", ""), ("two", ""), ("six", "--force"), ("ten", "--force")]:
        edit(alt, "It is open", f"Before {shown}")
        edit(alt, "figs/b.png\tok", "figs/b.png\tchecked")
        kept.append(alt.read_text())
        Path("other.png").write_text(shown)
        os.utime("other.png", (9, 9))
        Path("other.png").replace("figs/b.png")
        capt(f"figs --out alt.tsv {flags}")
        assert row("b", shown) in alt.read_text() and alt.read_text().count("b.png") == 1
    assert copies() == {
        f"alt.previous{n}.tsv": text for n, text in zip(["", "-2", "-3", "-4"], kept, strict=True)
    }


def test_rows_follow_pictures_that_are_renumbered(capt, alt):
    for old, new in ("cd", "bc", "ab"):
        Path(f"figs/{old}.png").rename(f"figs/{new}.png")
    assert set(capt().rows) == {"kept"}
    assert alt.read_text() == row("b", "aaa") + row("c", "my words") + row("d", "ccc")
    assert set(capt().rows) == {"kept"} and not copies()


def test_an_error_is_tried_again_unless_a_person_has_written_its_row(capt):
    for letter in "ab":
        Path(f"figs/{letter}.png").write_text("damaged")
    capt(code=1)
    edit("alt.tsv", "it is not an image", "My words.")
    assert capt(code=1).rows["error"] == 2 and "a.png\terror\tMy words." in Path("alt.tsv").read_text()
    edit("alt.tsv", "a.png\terror", "a.png\tok")
    Path("figs/b.png").write_text("bbb")
    capt()
    assert Path("alt.tsv").read_text() == "figs/a.png\tok\tMy words.\n" + row("c") + row("b") and not copies()


def test_a_folder_has_one_row_a_picture_by_whatever_path(capt, alt, monkeypatch):
    before, here = alt.read_text(), Path.cwd()
    Path("link").symlink_to("figs")
    for name in ("./figs/", here / "figs", "link", "figs link figs/a.png"):
        assert capt(f"{name} --out alt.tsv").rows == Counter(kept=3)
    monkeypatch.chdir("figs")
    assert set(capt(". --out ../alt.tsv").rows) == {"kept"} and (here / alt).read_text() == before


def test_one_name_from_two_working_directories_is_two_pictures(capt, alt, monkeypatch):
    before, here = alt.read_text(), Path.cwd()
    Path("other/figs").mkdir(parents=True)
    Path("other/figs/b.png").write_text("new")
    monkeypatch.chdir("other")
    for made in (1, 0):
        assert capt("figs --out ../alt.tsv").rows["ok"] == made
    assert (here / alt).read_text() == f"{before}{here}/other/{row('b', 'new')}"


def test_a_link_that_leads_elsewhere_now_has_changed_its_pictures(capt):
    shutil.copytree("figs", "next")
    Path("next/a.png").write_text("new")
    for target in ("figs", "next"):
        Path("latest").unlink(missing_ok=True)
        Path("latest").symlink_to(target)
        capt("latest --out alt.tsv")
    assert Path("alt.tsv").read_text().replace("latest", "figs") == row("b") + row("c") + row("a", "new")


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
@pytest.mark.parametrize("absolute", [False, True])
def test_a_project_goes_on_where_it_is_copied_or_moved(capt, tmp_path, monkeypatch, carry, absolute):
    capt(f"{Path.cwd() if absolute else '.'}/figs --out alt.tsv")
    edit("alt.tsv", "bbb", "my words")
    (tmp_path / "far").mkdir()
    monkeypatch.chdir(carry(Path.cwd(), tmp_path / "far/away"))
    Path("figs/a.png").write_text("new")
    start = f"{Path.cwd()}/" * absolute
    assert capt(f"{start}figs --out alt.tsv").rows == Counter(ok=1, kept=2)
    assert Path("alt.tsv").read_text() == start.join(["", row("b", "my words"), row("c"), row("a", "new")])


def test_shards_keep_their_pictures_by_whatever_path(capt):
    for number in range(12):
        Path(f"figs/{number}.png").write_text(str(number))
    for folder in ("figs", Path("figs").absolute(), "../project/figs"):
        for index in range(3):
            capt(f"{folder} --out alt.tsv --shard {index}/3")
        lines = [line for part in Path().glob("alt-*-of-3.tsv") for line in part.read_text().splitlines()]
        assert sorted(line.split("\t")[0] for line in lines) == sorted(map(str, Path("figs").iterdir()))


@pytest.mark.parametrize("out", ["alt.tsv", "alt.jsonl", "alt.json"])
def test_a_row_that_a_kill_tore_anywhere_is_made_again(capt, monkeypatch, out):
    record, left = Path(f"{out}.record.json"), {}

    def watched(name, **_):
        left.update(record=record.read_bytes(), rows=Path(out).read_bytes())  # as a kill now would find them
        return read(name)

    monkeypatch.setattr(read_charts, "_row", watched)
    capt(f"figs --out {out}")
    monkeypatch.setattr(read_charts, "_row", read)
    whole, start = Path(out).read_bytes(), len(left["rows"].removesuffix(b"\n]\n"))
    within = [whole.rindex(text) + 1 for text in (b"\xc3", b"\t", b". It") if text in whole]
    for cut in {*within, *range(start, start + 4), start + 13, *range(len(whole) - 4, len(whole))}:
        Path(out).write_bytes(whole[:cut] + left["rows"][cut:])
        record.write_bytes(left["record"])
        capt(f"figs --out {out}")
        assert Path(out).read_bytes().rstrip() == whole.rstrip(), cut

    if out == "alt.tsv":  # A person may also have been there since the kill.
        Path(out).write_text(mine := row("a") + row("b", "my words").rstrip())
        record.write_bytes(left["record"])
        capt()
        assert Path(out).read_text() == f"{mine}\n{row('c')}"


def test_a_changed_picture_that_is_not_named_gets_its_row_after_a_stop_too(capt, alt):
    for letter in "ad":
        Path(f"figs/{letter}.png").write_text("new")
    capt("figs/d.png --out alt.tsv --max-minutes 1e-9", code=75)
    capt("figs/d.png --out alt.tsv")
    assert alt.read_text() == row("b", "my words") + row("c") + row("d", "new") + row("a", "new")


def test_a_json_file_is_one_list_at_every_stop_and_keeps_edits(capt):
    capt("figs --out alt.json --max-minutes 1e-9", code=75)
    (first,) = json.loads(Path("alt.json").read_text())
    Path("alt.json").write_text(json.dumps([mine := first | {"caption": "Mine.", "by": "Ann"}], indent=2))
    capt("figs --out alt.json")
    rows = json.loads(Path("alt.json").read_text())
    assert rows[0] == mine and [each.id for each in read_results(Path("alt.json"))] == [
        f"figs/{letter}.png" for letter in "abc"
    ]
    edit("alt.json", '"Mine."', '"Mine.')
    broken = Path("alt.json").read_text()
    assert re.search(r"alt\.json.*line 2", capt("figs --out alt.json", code=2).err)
    assert Path("alt.json").read_text() == broken


@pytest.mark.parametrize(
    "name", ["x.ods", "x.xlsx", "x.html", "x.xml", "x.parquet", "x.jsonl.gz", "x.webp", "x.tsv --json"]
)
def test_a_false_name_is_refused(capt, name):
    assert_refusal(capt(f"figs --out {name}", code=2), name.split()[0])
    assert os.listdir() == ["figs"]  # noqa: PTH208


@pytest.mark.parametrize("force", ["", "--force"])
@pytest.mark.parametrize("mine", ["notes.txt", "notes.txt.record.json", "alt.tsv", "alt.json"])
def test_somebody_elses_file_is_left_alone_even_beside_an_old_record(capt, mine, force):
    out = mine.removesuffix(".record.json")
    if out != "notes.txt":
        capt(f"figs --out {out}")
    Path(mine).write_text('{"my": "notes"}\n')
    assert_refusal(capt(f"figs --out {out} {force}", code=2), mine)
    assert Path(mine).read_text() == '{"my": "notes"}\n' and not copies()


def test_an_input_is_not_written_over(capt, alt):
    for name in ("alt.tsv", "alt.tsv.record.json"):
        assert_refusal(capt(f"figs {name} --out alt.tsv --force", code=2), name)
    assert "my words" in alt.read_text()


def test_names_that_are_quoted_are_known_again(capt):
    for name in ("=1.png", '"a".png', "tab\t.png", os.fsdecode(b"\xff.png")):
        Path("figs", name).write_text("odd")
    os.chdir("figs")
    assert capt(". --out ../alt.tsv").rows["ok"] == 7 and set(capt(". --out ../alt.tsv").rows) == {"kept"}


def test_files_that_may_be_pictures_and_are_not_read_are_named(capt):
    for name in ("plot.pdf", "plot.svg", "scan.dcm", "a.txt"):
        Path("figs", name).write_text("x")
    for arguments in ("figs", "figs --out alt.tsv"):
        assert "plot.pdf, plot.svg, scan.dcm." in capt(arguments).err


@pytest.fixture
def released(capt):
    for name in ("model.h5", *(path.name for path in RELEASED.glob("alt.*"))):
        shutil.copy(RELEASED / name, name)
    shutil.copytree(RELEASED / "pictures", "pictures", copy_function=shutil.copy)
    return "--model model.h5 --set precision=float32"


def test_a_released_file_goes_on_in_a_copy_with_its_edits(capt, released, monkeypatch):
    edit("alt.tsv", "000001.png\tok\ta green circle", "000001.png\tchecked\tMine.")
    Path("alt.tsv").write_text(mine := f"# Ann's\n{Path('alt.tsv').read_text().rstrip()}, I think")
    for picture in Path("pictures").iterdir():
        os.utime(picture, (LATER, LATER))
    monkeypatch.chdir("pictures")
    assert capt(". --out ../alt.tsv --model ../model.h5").rows == Counter(kept=20)
    monkeypatch.chdir("..")
    assert Path("alt.tsv").read_text() == mine and not copies()
    shutil.copy("pictures/scene-000003.png", "pictures/scene-000000.png")
    assert capt(f"pictures --out alt.tsv {released}").rows == Counter(ok=1, kept=19)
    assert Path("alt.tsv").read_text().endswith("I think\npictures/scene-000000.png\tok\ta green circle\n")


def test_a_released_file_loses_only_a_torn_row_and_that_of_a_picture_changed_since(capt, released):
    first, *others = Path("alt.tsv").read_text().splitlines(True)
    Path("alt.tsv").write_text(before := "".join([first, *others])[:-4])
    os.utime("pictures/scene-000000.png", (LATER, LATER))
    assert capt(f"pictures --out alt.tsv {released}").rows == Counter(ok=2, kept=18)
    assert Path("alt.tsv").read_text() == "".join([*others, first])
    assert copies() == {"alt.previous.tsv": before}


def test_released_json_lines_under_the_name_of_json_become_a_list(capt, released):
    edit("alt.json", "a green circle", "Mine.")
    rows = [json.loads(line) for line in Path("alt.json").read_text().splitlines()]
    assert capt(f"pictures --out alt.json {released}").rows == Counter(kept=20)
    assert json.loads(Path("alt.json").read_text()) == rows
