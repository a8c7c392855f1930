"""`capt caption --tables`, run again after people and kills have been at the folder."""

import errno
import html
import re
import shutil
from pathlib import Path

import pytest
from command_runner import assert_refusal
from PIL import Image
from tabled import cells, chart, mark, panel

from capt.artifacts.caption_rows import ChartRow, Row
from capt.stages import read_charts, route_pictures, tables
from capt.stages.read_charts import ChartCaptioner
from capt.stages.tables import write_tables

SALES = Path(__file__).parents[2] / "docs/sales.png"


def draw(name, value, panels=1):
    """To the reader below, its width is the value of a bar, and its height the number of panels."""
    Path(name).parent.mkdir(exist_ok=True)
    Image.new("RGB", (value, panels)).save(name)


@pytest.fixture
def reads(tmp_path, monkeypatch):
    """The names that the reader has been given. A JPEG is a photograph."""
    names = []

    def read(name, **_):
        names.append(name)
        try:
            value, panels = Image.open(name).size
        except OSError:
            return ChartRow(name, "error", reason="it is not an image")
        if name.endswith(".jpg"):
            return name
        return chart(name, *[panel(mark("North", value))] * panels, caption=f"North is {value}.")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(read_charts, "_row", read)
    monkeypatch.setattr(read_charts, "_row_of_figure", read)
    draw("in/a.png", 11)
    draw("in/b.png", 22, panels=2)
    return names


@pytest.fixture
def capt(run_capt, reads):
    def run(arguments="in", code=0, folder="out"):
        return run_capt(f"caption {arguments} --tables {folder} --workers 1 --charts-only", code)

    return run


FIRST = {"a.csv": "11", "b.panel-1.csv": "22", "b.panel-2.csv": "22"}


def values(folder="out"):
    return {path.name: cells(path)[-1][-1] for path in Path(folder).glob("*.csv")}


def on_page(pattern, page="out/index.html"):
    return [html.unescape(each) for each in re.findall(pattern, Path(page).read_text())]


def pictures(page="out/index.html"):
    return on_page("<h2.*?<bdi>(.*?)</bdi>", page)


def test_a_real_chart_gets_its_table_from_python(tmp_path):
    (file,) = write_tables(ChartCaptioner(workers=1).caption(SALES), tmp_path)
    assert file == tmp_path / "sales.csv" and pictures(tmp_path / "index.html") == [str(SALES)]
    assert cells(file)[1:] == [["North", "41"], ["South", "33"], ["East", "20"], ["West", "12"]]


def test_each_panel_has_a_file_and_the_rows_are_printed_as_ever(capt):
    assert capt().out == "in/a.png\tok\tNorth is 11.\nin/b.png\tok\tNorth is 22.\n"
    assert values() == FIRST and on_page('href="./(.*?)"') == [*FIRST]
    assert on_page('<img src="data:image/webp;base64,.*alt="(.*?)"') == ["North is 11.", "North is 22."]


def test_pictures_with_one_stem_keep_their_own_files_in_any_order(capt):
    names = ["in/a.png", "in/a.gif", "in/A.png", "old/a.png"]
    for value, name in enumerate(names, 1):
        draw(name, value)
    for order in (names, names[::-1]):
        capt(" ".join(order))
        assert values() == {"a.csv": "1", "in-a-gif.csv": "2", "in-A-png.csv": "3", "old-a-png.csv": "4"}


def test_a_picture_with_no_table_takes_no_name_until_it_has_one(capt):
    Path("in/a.bmp").write_text("torn")
    Path("in/c.png").write_text("torn")
    capt(code=1)
    draw("in/c.png", 33)
    capt(code=1)
    assert values() == FIRST | {"c.csv": "33"} and len(pictures()) == 4


def test_a_name_that_is_no_text_or_is_very_long_has_its_files(capt):
    for value, name in enumerate(["\udcff#%", "n" * 250 + "1", "n" * 250 + "2"], 1):
        draw(f"odd/{name}.png", value)
    for _ in range(2):
        capt("odd")
        assert sorted(values().values()) == ["1", "2", "3"] and "_%23%25.csv" in on_page('href="./(.*?)"')


def test_a_later_command_adds_its_pictures_and_a_changed_one_loses_its_old_files(capt):
    capt()
    draw("in/b.png", 33)
    draw("more/c.png", 44)
    capt("more in/b.png")
    assert values() == {"a.csv": "11", "b.csv": "33", "c.csv": "44"}
    assert pictures() == ["in/a.png", "in/b.png", "more/c.png"]


def test_a_renamed_picture_and_a_moved_folder_leave_no_doubles(capt):
    capt()
    Path("in/a.png").rename("in/z.png")
    shutil.move("out", "in/out")
    capt(folder="in/out")
    assert sorted(values("in/out")) == ["b.panel-1.csv", "b.panel-2.csv", "z.csv"]
    assert pictures("in/out/index.html") == ["in/b.png", "in/z.png"]


def test_a_users_files_stay_when_the_tables_go_among_the_pictures(capt):
    for name in ("in/a.csv", "in/index.html"):
        Path(name).write_text("mine")
    first, second = capt(folder="in"), capt(folder="in")
    assert first.warned("in/a.csv", "in/a.capt.csv") and first.warned("in/index.capt.html")
    assert second.out == first.out and not second.warned("has no row")
    assert Path("in/a.csv").read_text() == Path("in/index.html").read_text() == "mine"
    assert values("in")["a.capt.csv"] == "11" and len(pictures("in/index.capt.html")) == 2


def test_edited_files_stay_whatever_becomes_of_their_pictures_and_deleted_ones_come_back(capt):
    capt()
    for name in ("a.csv", "b.panel-2.csv"):
        Path("out", name).write_text("North,mine")
    page = Path("out/index.html").read_text().replace("North is", "I say")
    Path("out/index.html").write_text(page)
    Path("out/b.panel-1.csv").unlink()
    capt()
    assert values() == {"a.csv": "mine", "b.panel-1.csv": "22", "b.panel-2.csv": "mine"}
    draw("in/a.png", 33)
    draw("in/b.png", 44)
    capt()
    assert values() == {"a.csv": "mine", "a.capt.csv": "33", "b.csv": "44", "b.panel-2.csv": "mine"}
    assert Path("out/index.html").read_text() == page


@pytest.mark.parametrize(("out", "read_again"), [("alt.tsv", 2), ("alt.jsonl", 0), ("alt.json", 0)])
def test_rows_that_are_kept_get_their_tables_and_show_their_edits(capt, run_capt, reads, out, read_again):
    run_capt(f"caption in --out {out} --workers 1 --charts-only")
    for old, new in [("North is 11.", "My words."), ("My words.", "Others.")]:
        Path(out).write_text(Path(out).read_text().replace(old, new))
        assert capt(f"in --out {out}").rows["kept"] == 2 and len(reads) == 2 + read_again
        assert values() == FIRST and on_page('alt="(.*?)"') == [new, "North is 22."]


def test_shards_share_one_page_and_a_time_limit_leaves_one(capt):
    capt("in --out alt.tsv --max-minutes 1e-9", code=75)
    assert pictures() == ["in/a.png"]
    for index in range(3):
        capt(f"in --out part.tsv --shard {index}/3")
    assert values() == FIRST and pictures() == ["in/a.png", "in/b.png"]


def test_after_a_kill_between_a_table_and_its_record_nothing_is_taken_for_a_users(capt, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tables, "write_exhibit", lambda *_: 1 / 0)
        capt("in --out alt.tsv", code=1)
    assert not capt("in --out alt.tsv").warnings and values() == FIRST and len(pictures()) == 2


def test_photographs_and_errors_are_on_the_page_and_a_kept_photograph_needs_no_model(
    run_capt, reads, monkeypatch
):
    draw("in/dog.jpg", 5)
    Path("in/torn.png").write_text("torn")
    line = "caption in --out alt.tsv --workers 1"
    with monkeypatch.context() as patch:
        patch.setattr(
            route_pictures.PictureCaptioner,
            "_described",
            lambda _, names: (Row(name, "ok", "A dog.") for name in names),
        )
        run_capt(line, 1)
    run_capt(f"{line} lost.png --tables out", 1)
    assert values() == FIRST and on_page('alt="(.*?)"')[2:] == ["A dog."]
    assert pictures()[3:] == ["in/torn.png", "lost.png"] and len(on_page("it is not an image")) == 2
    run_capt(f"{line} --tables out", 1)
    assert "lost.png" not in pictures()


def test_many_pictures_are_spread_over_pages_of_which_none_is_left_over(capt, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("capt.artifacts.tables.pages.PICTURES_A_PAGE", 1)
        capt()
    assert (pictures(), pictures("out/index-2.html")) == (["in/a.png"], ["in/b.png"])
    assert "index-2.html" in on_page('href="./(.*?)"')
    capt()
    assert not Path("out/index-2.html").exists()


@pytest.mark.parametrize("folder", ["in/a.png", "new.png", "in/a.png/out", "locked"])
def test_a_folder_that_cannot_be_written_is_refused_before_any_work(capt, reads, monkeypatch, folder):
    def refuse(**_):  # Permissions would not stop root.
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    assert_refusal(capt("in --out alt.tsv", code=2, folder=folder), folder)
    assert not reads and not Path("alt.tsv").exists()


def test_a_model_makes_no_tables(run_capt, reads):
    assert_refusal(run_capt("caption in --model x.h5 --tables out", 2), "--tables", "reader")
    assert not Path("out").exists()


@pytest.mark.parametrize("flag", ["", "--charts-only"])
def test_a_file_of_an_earlier_reader_is_gone_on_with_and_the_user_is_told(run_capt, reads, monkeypatch, flag):
    with monkeypatch.context() as patch:
        patch.setattr(read_charts, "_READER", "reader-0.0.1")
        run_capt(f"caption in/a.png --out alt.tsv --workers 1 {flag}")
    Path("alt.tsv").write_text(mine := "in/a.png\tok\tMy words.\n")
    result = run_capt(f"caption in --out alt.tsv --workers 1 {flag}")
    assert result.warned("another version", "--force")
    assert Path("alt.tsv").read_text() == f"{mine}in/b.png\tok\tNorth is 22.\n"
