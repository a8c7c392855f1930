"""The page of `caption --tables` in headless Chromium, which is kept offline and opens only the file."""

import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect
from tabled import cells, chart, mark, panel

from capt.stages.tables import write_tables

pytestmark = pytest.mark.slow

SALES = Path(__file__).parents[2] / "docs/sales.png"
HOSTILE = "=1<script>window.ran=1</script><img src=x onerror='window.ran=1'> \"'>&amp; {{7*7}} --> #?%41"


@pytest.fixture
def index(tmp_path):
    """In a folder that has been moved, and whose pictures are gone."""
    (pictures := tmp_path / "in").mkdir()
    plain, hostile = (shutil.copy(SALES, pictures / f"{n}.png") for n in ("0", HOSTILE.replace("/", "")))
    marks = [
        mark("North", 41, "2023"),
        mark("Sovth", None, "2023", value=-33.24, error=0.1, label_confidence=0.6),
        mark("North", 70000, "2024"),
    ]
    wide = [mark(f"{row}" * 90, row, f"Series {column}") for column in range(30) for row in range(99)]
    named = dict.fromkeys(["title", "value_name", "category_name"], HOSTILE)
    rows = [
        chart(plain, panel(*marks, title="Sales", category_name="Region"), panel(*wide), panel(mark("a"))),
        chart(hostile, panel(mark(HOSTILE, 1, HOSTILE), **named), caption=HOSTILE, description=HOSTILE * 2),
    ]
    write_tables(rows, tmp_path / "out")
    shutil.rmtree(pictures)
    return (tmp_path / "out").rename(tmp_path / "moved") / "index.html"


def test_a_screen_reader_finds_each_picture_and_each_numbers_headers_and_doubts(index, visit):
    page = visit(index, java_script_enabled=False)
    expect(page.locator("html")).to_have_attribute("lang", "en")
    expect(page.get_by_role("img", name="A chart.")).to_be_visible()
    table = page.get_by_role("table", name="Sales", exact=True)
    expect(table.get_by_role("columnheader")).to_have_text(["Region", "2023", "2024"])
    expect(table.get_by_role("rowheader")).to_have_text(["North", "Sovth (uncertain)"])
    expect(table.get_by_role("cell")).to_have_text(["41", "70,000", "about -33.2", "unknown"])
    for words in ("A chart, at length.", "of 99 rows", "no value could be read"):
        expect(page.get_by_text(words)).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("region", name="Sales", exact=True)).to_be_focused()


def test_markup_in_a_label_a_caption_or_a_file_name_stays_text(index, visit):
    page = visit(index, bypass_csp=True)  # The escaping must hold by itself.
    article = page.locator("article").last
    expect(article.locator("caption, th")).to_have_text([HOSTILE] * 4)
    expect(article.locator("img")).to_have_attribute("alt", HOSTILE)
    assert page.evaluate("[window.ran, document.scripts.length]") == [None, 0]
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
    linked = url2pathname(urlsplit(article.locator("a").evaluate("link => link.href")).path)
    assert cells(linked)[1] == [f"'{HOSTILE}", "1"]


def luminance(colour):
    red, green, blue = ((int(part) / 255) ** 2.2 for part in re.findall(r"\d+", colour))
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_on_a_phone_nothing_overflows_and_all_text_stands_out(index, visit, scheme):
    page = visit(index, viewport={"width": 320, "height": 700}, is_mobile=True, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    ground = luminance(page.locator("article").first.evaluate("e => getComputedStyle(e).backgroundColor"))
    assert (ground < 0.5) == (scheme == "dark")
    for ink in page.evaluate(
        "[...new Set([...document.querySelectorAll('main *')].map(e => getComputedStyle(e).color))]"
    ):
        dark, light = sorted([ground, luminance(ink)])
        assert (light + 0.05) / (dark + 0.05) >= 4.5
