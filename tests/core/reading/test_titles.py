"""Titles and subtitles, on pages that matplotlib drew."""

from dataclasses import replace

import pytest
from plotted import new_axes, page_of

from capt.core.reading.table import Reading
from capt.core.reading.titles import with_titles

TITLE = "Most adults now cook at home"


def titled(*texts, change=lambda text: text):
    """Each of `texts` is its left end and baseline as shares of the figure, its words, and its size."""
    axes = new_axes()
    axes.set_position((0.12, 0.2, 0.8, 0.45))
    axes.bar(["Oslo", "Bern", "Rome"], [3, 5, 4])
    for x, y, words, size in ((0.02, 0.92, TITLE, 14), *texts):
        axes.figure.text(x, y, words, size=size)
    page = page_of(axes)
    page = replace(page, texts=[each for each in map(change, page.texts) if each.text])
    return with_titles(page, Reading("vertical_bar", 1.0, page.plot))


def test_a_wrapped_subtitle_is_told_from_the_title_and_from_the_headers_of_columns():
    subtitle = [(0.02, 0.84, "% of adults who say that they", 10), (0.02, 0.79, "cook daily", 10)]
    reading = titled(*subtitle, (0.12, 0.68, "Women", 10), (0.4, 0.68, "Men", 10), (0.85, 0.92, "Logo", 16))
    assert (reading.title.text, reading.subtitle.text) == (TITLE, "% of adults who say that they cook daily")


@pytest.mark.parametrize(
    "texts", [[(0.02, 0.82, "Women", 10), (0.4, 0.82, "Men", 10)], [(0.02, 0.84, "Source: a survey", 10)]]
)
def test_a_row_of_headers_or_a_source_is_no_subtitle(texts):
    assert titled(*texts).subtitle is None


def test_a_chart_that_was_not_measured_gets_the_name_of_its_axis():
    assert titled((0.49, 0.05, "City", 10)).category_name.text == "City"


def test_a_blank_and_an_ellipsis_that_ocr_passed_over_are_put_back():
    parts = [(0.02, "% who"), (0.11, "____"), (0.17, "cook it for"), (0.30, "...")]
    reading = titled(
        *((x, 0.84, words, 10) for x, words in parts),
        change=lambda text: replace(text, text=text.text.strip("_.")),
    )
    assert reading.subtitle.text == "% who ___ cook it for …"
