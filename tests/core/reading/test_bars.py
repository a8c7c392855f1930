"""Bars whose sizes are known, on pages whose texts are given."""

import numpy as np
import pytest
from drawn_marks import BLUE, GREEN, NAMES, ORANGE, RED, Sheet

from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.bars.reading import read_bars
from capt.core.reading.kinds.pies.reading import read_pie
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page

VALUES = [41.3, 23.0, 35.55, 12.1, 29.85]


def level(value):
    return 240 - 4 * value


def axes(names=NAMES[:5], ground="white", panel=None):
    """Places are 60 pixels apart, and a unit is 4 pixels."""
    sheet = Sheet(ground)
    if panel:
        sheet.box(60, 20, 390, 325, panel)
    for tick in range(-20, 51, 10):
        sheet.box(60, level(tick) - 0.5, 390, level(tick) + 0.5, (215, 215, 215))
        sheet.write(str(tick), 54, level(tick), along=1)
    for index, name in enumerate(names):
        sheet.write(name, 100 + 60 * index, 336)
    return sheet


def with_bars(sheet, values=VALUES, colours=(BLUE,), width=40, outline=None, shift=0, feet=None):
    for index, value in enumerate(values):
        middle, foot = 100 + 60 * index + shift, feet[index] if feet else 0
        top, colour = level(foot + value), colours[index % len(colours)]
        sheet.box(middle - width / 2, top, middle + width / 2, level(foot), colour, outline)
    return sheet


def ruled_over(sheet):
    for tick in range(10, 50, 10):
        sheet.box(60, level(tick), 390, level(tick) + 1, "grey")
    for index in range(5):
        sheet.box(100 + 60 * index, 20, 101 + 60 * index, 325, "grey")
    return sheet


def with_target(sheet):
    sheet.box(60, level(17), 390, level(17) + 5, RED)
    return sheet


def labels(reading):
    return [mark.label and mark.label.text for mark in reading.marks]


def values(reading):
    return [mark.value.value for mark in reading.marks]


def is_doubted(reading):
    return reading is None or reading.type is None or reading.confidence < SURE


LOOKS = {
    "plain": lambda: with_bars(axes()).page(),
    "thin": lambda: with_bars(axes(), width=5).page(),
    "touching": lambda: with_bars(axes(), width=60).page(),
    "pale": lambda: with_bars(axes(), colours=[RED, (255, 255, 240), (245, 245, 245)]).page(),
    "hollow": lambda: with_bars(axes(), colours=["white"], outline="black").page(),
    "unfilled": lambda: with_bars(axes(), colours=[None], outline="purple").page(),
    "with a target": lambda: with_target(with_bars(axes())).page(),
    "dark": lambda: with_bars(axes(ground=(20, 20, 30))).page(),
    "panel": lambda: with_bars(axes(panel=(192, 192, 192)), width=25).page(),
    "ruled over": lambda: ruled_over(with_bars(axes())).page(),
    "compressed": lambda: with_bars(axes(), colours=[RED, GREEN, BLUE, ORANGE]).page(quality=50),
}


@pytest.mark.parametrize("look", LOOKS)
def test_bars_are_measured_within_a_pixel_however_they_are_drawn(look):
    reading = read_bars(LOOKS[look](), None)
    assert (reading.type, reading.arrangement, labels(reading)) == ("vertical_bar", "single", NAMES[:5])
    assert values(reading) == pytest.approx(VALUES, abs=0.25)
    assert reading.confidence * reading.series[0].whole > 0.95


def test_tips_are_found_within_a_pixel_that_they_partly_cover():
    close = [30, 30.0625, 30.125, 30.1875, 20]
    sizes = [mark.size.value for mark in read_bars(with_bars(axes(), close).page(), None).marks]
    assert np.diff(sizes[1:4]) == pytest.approx([0.25, 0.25], abs=0.1)


@pytest.mark.parametrize("drawn", [[12, -17, 35, -4, 8], [-12, -17, -9, -4, -8], [20, 20, 35, 12, 12]])
@pytest.mark.parametrize("width", [40, 60])
def test_bars_may_hang_and_may_equal_their_neighbours(drawn, width):
    reading = read_bars(with_bars(axes(), drawn, width=width).page(), None)
    assert values(reading) == pytest.approx(drawn, abs=0.25)
    assert [mark.size.value for mark in reading.marks] == pytest.approx([4 * each for each in drawn], abs=1.5)


def test_horizontal_bars_on_tracks_are_read_by_their_printed_numbers():
    sheet = Sheet()
    for index, value in enumerate([41, 23, 35, 12]):
        y = 60 + 60 * index
        sheet.box(90, y - 18, 440, y + 18, (232, 232, 232))
        sheet.box(90, y - 18, 90 + 3.5 * value, y + 18, BLUE)
        sheet.write(NAMES[index], 82, y, along=1)
        sheet.write(f"{value}%", 95 + 3.5 * value, y, along=0)
    reading = read_bars(sheet.page(), None)
    assert (reading.type, reading.arrangement, labels(reading)) == ("horizontal_bar", "single", NAMES[:4])
    assert [mark.printed.value for mark in reading.marks] == [41, 23, 35, 12]


def test_a_label_with_no_bar_is_a_nought_that_is_not_spoken_of():
    reading = read_bars(
        with_bars(axes(), [41, 0, 35, 0, 29], colours=[RED, BLUE, GREEN, ORANGE, BLUE]).page(), None
    )
    assert labels(reading) == NAMES[:5]
    assert [mark.label.confidence > SURE for mark in reading.marks] == [True, False, True, False, True]
    assert values(reading) == pytest.approx([41, 0, 35, 0, 29], abs=0.25)


def test_a_sliver_or_a_printed_nought_is_a_bar():
    sheet = with_bars(axes(), [41, 23, 0, 29, 0.4])
    for index, words in enumerate(["41", "23", "0", "29", "0.4"]):
        sheet.write(words, 100 + 60 * index, level(float(words)) - 10)
    reading = read_bars(sheet.page(), None)
    assert values(reading) == pytest.approx([41, 23, 0, 29, 0.4], abs=0.25)
    assert min(reading.series[0].whole, *(mark.label.confidence for mark in reading.marks)) > 0.95


@pytest.mark.parametrize("quality", [None, 60])
@pytest.mark.parametrize("arrangement", ["grouped", "stacked"])
def test_several_series_are_named_by_the_legend(arrangement, quality):
    second, sheet = [8, 14, 3, 20, 11], axes()
    if arrangement == "grouped":
        with_bars(with_bars(sheet, width=20, shift=-10), second, [ORANGE], width=20, shift=10)
    else:
        with_bars(with_bars(sheet), second, [ORANGE], feet=VALUES)
    legend = sheet.legend(["Away", "Home"], [ORANGE, BLUE])
    reading = read_bars(sheet.page(quality), legend)
    assert (reading.arrangement, labels(reading)) == (arrangement, 2 * NAMES[:5])
    assert [series.name.text for series in reading.series] == ["Home", "Away"]
    assert values(reading) == pytest.approx(VALUES + second, abs=0.4)


def test_colours_that_take_turns_are_not_groups():
    reading = read_bars(with_bars(axes(), colours=[BLUE, ORANGE]).page(), None)
    assert (reading.arrangement, labels(reading)) == ("single", NAMES[:5])


def test_a_legend_names_bars_that_the_axis_does_not():
    sheet = with_bars(axes(names=[]), VALUES[:4], [BLUE, ORANGE, GREEN, RED])
    legend = sheet.legend(["d", "b", "a", "c"], [RED, ORANGE, BLUE, GREEN])
    assert labels(read_bars(sheet.page(), legend)) == ["a", "b", "c", "d"]


def test_a_bar_that_the_frame_cuts_off_has_no_value():
    sheet = with_bars(axes(), [41, 23, 54, 12, 29])
    sheet.box(60, level(54) - 1, 390, level(54), "black")
    assert [mark.value is None for mark in read_bars(sheet.page(), None).marks] == [0, 0, 1, 0, 0]


def test_floating_bars_are_doubted():
    assert is_doubted(read_bars(with_bars(axes(), [20, 10, 8, 9, 47], feet=[0, 20, 30, 38, 0]).page(), None))


def test_the_shaded_rows_of_a_table_are_not_bars():
    sheet = Sheet()
    for index, name in enumerate(NAMES):
        sheet.box(110, 30 + 36 * index, 440, 60 + 36 * index, (190, 210, 240))
        sheet.write(name, 100, 45 + 36 * index, along=1)
        sheet.write(str(17 * index + 3), 430, 45 + 36 * index, along=1)
    assert read_bars(sheet.page(), None) is None


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (300, 3), (9, 9), (120, 160)])
@pytest.mark.parametrize("grain", [1, 7, 30])
def test_noise_of_any_size_is_neither_bars_nor_a_pie(shape, grain):
    noise = np.random.default_rng(grain).integers(0, 256, (*shape, 3), dtype=np.uint8)
    page = Page(np.ascontiguousarray(noise.repeat(grain, 0).repeat(grain, 1)[: shape[0], : shape[1]]), [])
    assert is_doubted(read_bars(page, None))
    assert is_doubted(read_pie(page, None))


def test_a_banner_across_the_page_casts_no_doubt():
    sheet = with_bars(axes(), width=12)
    sheet.box(0, 0, sheet.page().pixels.shape[1], 14, RED)
    assert read_bars(sheet.page(), None).confidence > 0.95


def test_a_pale_panel_that_a_white_grid_and_a_line_cut_up_is_not_bars():
    sheet = Sheet()
    sheet.box(60, 20, 390, 325, (229, 236, 246))
    for tick in range(-20, 51, 10):
        sheet.write(str(tick), 54, level(tick), along=1)
    for index, name in enumerate(NAMES[:5]):
        sheet.box(114 + 55 * index, 20, 116 + 55 * index, 325, "white")
        sheet.write(name, 88 + 55 * index, 336)
    for index, value in enumerate([*VALUES, 20]):
        sheet.box(60 + 55 * index, level(value), 115 + 55 * index, level(value) + 2, BLUE)
    assert is_doubted(read_bars(sheet.page(), None))


def test_the_tops_of_solid_bars_are_no_series():
    sheet = with_bars(with_bars(axes()), [2] * 5, [GREEN], feet=VALUES)
    assert values(read_bars(sheet.page(), None)) == pytest.approx(VALUES, abs=0.25)


def test_letters_that_were_read_as_one_word_name_a_bar_each():
    sheet = with_bars(axes(names=[]))
    sheet.texts.append(Text(220, 336, 250, 9, 0, "ABC DE", 0.6))
    assert labels(read_bars(sheet.page(), None)) == list("ABCDE")


def test_a_dollar_sign_that_was_read_as_a_letter_is_mended_and_a_wrong_number_dropped():
    sheet = with_bars(axes(), [41, 23, 35, 12, 29])
    for index, (words, value) in enumerate({"$41": 41, "S23": 23, "$85": 35, "$12": 12, "$29": 29}.items()):
        sheet.write(words, 100 + 60 * index, level(value) - 10)
    printed = [mark.printed and mark.printed.value for mark in read_bars(sheet.page(), None).marks]
    assert printed == [41, 23, None, 12, 29]
