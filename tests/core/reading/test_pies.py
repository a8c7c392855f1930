"""Pies whose shares are known, on pages whose texts are given."""

from itertools import permutations

import numpy as np
import pytest
from drawn_marks import BLUE, GREEN, NAMES, ORANGE, RED, Sheet, on_circle

from capt.core.reading.choice import LIKELY
from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.bars.reading import read_bars
from capt.core.reading.kinds.pies.reading import read_pie
from capt.core.reading.kinds.pies.wording import split
from capt.core.reading.pairing import pair_up

CENTRE, RADIUS = (220, 190), 110
SHARES = [38, 27, 21, 14]
COLOURS = [BLUE, ORANGE, GREEN, RED]


def middles(shares=SHARES):
    return 3.6 * (np.cumsum(shares) - np.array(shares) / 2)


def pie(shares=SHARES, colours=COLOURS, outline=None, hole=0, drawn_out=()):
    sheet = Sheet()
    for index, (middle, share) in enumerate(zip(middles(shares), shares, strict=True)):
        centre = on_circle(CENTRE, 12 * (index in drawn_out), middle)
        colour = colours[index % len(colours)]
        sheet.wedge(centre, RADIUS, middle - 1.8 * share, middle + 1.8 * share, colour, outline)
    if hole:
        sheet.wedge(CENTRE, hole * RADIUS, 0, 360, "white")
    return sheet


def labelled(sheet, words=NAMES, reach=1.2):
    for middle, each in zip(middles(), words, strict=False):
        along = 0.5 if reach < 1 else float(middle > 180)
        sheet.write(each, *on_circle(CENTRE, reach * RADIUS, middle), along=along)
    return sheet


def labels(reading):
    return [mark.label and mark.label.text for mark in reading.marks]


LOOKS = {
    "plain": {},
    "bordered": {"outline": "white"},
    "one colour": {"outline": "white", "colours": [BLUE]},
    "close colours": {"colours": [(60, 100, 180 + 9 * step) for step in range(4)]},
    "white slice": {"outline": "black", "colours": ["white", "lightblue", "mistyrose", "lavender"]},
    "doughnut": {"hole": 0.75},
    "one drawn out": {"drawn_out": [1]},
    "all drawn out": {"drawn_out": range(4)},
}


@pytest.mark.parametrize(("look", "quality"), [*((look, None) for look in LOOKS), ("bordered", 50)])
def test_shares_are_measured_however_the_pie_is_drawn(look, quality):
    reading = read_pie(labelled(pie(**LOOKS[look])).page(quality), None)
    found = {mark.label.text: mark.value.value for mark in reading.marks}
    assert found == pytest.approx(dict(zip(NAMES, SHARES, strict=False)), abs=0.5)
    assert reading.confidence * reading.series[0].whole > 0.95


def test_a_pie_is_not_bars():
    assert read_bars(labelled(pie()).page(), None) is None


def test_numbers_are_taken_out_of_labels_only_if_they_go_with_the_slices():
    counts = read_pie(labelled(pie(), ["Ann 76", "Bo 54", "Cy 42", "Di 28"]).page(), None)
    assert labels(counts) == ["Ann", "Bo", "Cy", "Di"]
    assert [mark.printed.value for mark in counts.marks] == [76, 54, 42, 28]
    groups = ["Group 4", "Group 3", "Group 9", "Group 1"]
    assert labels(read_pie(labelled(pie(), groups).page(), None)) == groups


def test_years_at_the_rim_are_names_and_a_wrong_percentage_is_dropped():
    years = ["2021", "2020", "2019", "2018"]
    reading = read_pie(labelled(labelled(pie(), years), ["38%", "27%", "71%", "14%"], reach=0.6).page(), None)
    assert labels(reading) == years
    assert [mark.printed and mark.printed.value for mark in reading.marks] == [38, 27, None, 14]


def test_percentages_may_leave_a_gap_that_one_slice_is_drawn_to_close():
    reading = read_pie(labelled(labelled(pie()), ["38%", "27%", "21%", "12%"], reach=0.6).page(), None)
    assert [mark.printed.value for mark in reading.marks] == [38, 27, 21, 12]


def test_leaders_are_followed_to_labels_that_are_far_from_their_slices():
    shares, sheet = [4, 4, 50, 42], pie([4, 4, 50, 42])
    ends = [(330, 30), (345, 62), (350, 290), (90, 120)]
    for name, middle, end in zip(NAMES, middles(shares), ends, strict=False):
        sheet.line([on_circle(CENTRE, RADIUS, middle), on_circle(CENTRE, 1.15 * RADIUS, middle), end], "grey")
        sheet.write(name, end[0] + (4 if end[0] > 220 else -4), end[1], along=float(end[0] < 220))
    reading = read_pie(sheet.page(), None)
    assert labels(reading) == NAMES[:4]
    assert min(mark.label.confidence for mark in reading.marks) > SURE


def test_a_title_is_not_the_label_of_a_slice_that_has_none():
    sheet = labelled(pie(), NAMES[:3])
    sheet.write("Sales by region in the last year", 220, 30, size=18)
    assert labels(read_pie(sheet.page(), None)) == [*NAMES[:3], None]


def test_the_order_of_a_legend_tells_repeated_colours_apart():
    sheet = pie([25, 20, 18, 15, 12, 10])
    legend = sheet.legend(NAMES[:6], 2 * COLOURS)
    reading = read_pie(sheet.page(), legend)
    assert labels(reading) == NAMES[:6]
    assert min(mark.label.confidence for mark in reading.marks) > SURE


def test_an_entry_with_no_slice_puts_the_count_in_doubt():
    sheet = pie([50, 30, 20])
    legend = sheet.legend(NAMES, COLOURS)
    reading = read_pie(sheet.page(), legend)
    assert labels(reading) == NAMES[:3]
    assert reading.series[0].whole < SURE


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("Asia 24%", "Asia", 24),
        ("Asia (24.5%)", "Asia", 24.5),
        ("Asia: 1,200", "Asia", 1200),
        ("24% Asia", "Asia", 24),
        ("20 to 29 19%", "20 to 29", 19),
        ("24%", "", 24),
        ("Asia", "Asia", None),
    ],
)
def test_a_label_is_split_into_name_and_number(text, name, value):
    wording = split(text)
    assert (wording.name, wording.number and wording.number.value) == (name, value)


@pytest.mark.parametrize("seed", range(10))
def test_pairing_and_its_confidence_agree_with_trying_every_way(seed):
    costs = np.random.default_rng(seed).uniform(0, 8, (4, 5))
    ways = sorted((costs[range(4), way].sum(), way) for way in permutations(range(5), 4))
    least, best = ways[0]
    for row, pair in enumerate(pair_up(costs, alone=100)):
        rival = next(cost for cost, way in ways if way[row] != best[row])
        assert pair == (best[row], pytest.approx(1 / (1 + np.exp(least - rival))))


def test_a_subtitle_is_no_name_for_a_large_slice_when_the_others_have_theirs_inside():
    sheet = pie()
    for middle, name in zip(middles()[1:], NAMES[1:], strict=False):
        sheet.write(name, *on_circle(CENTRE, 0.6 * RADIUS, middle))
    sheet.write("Provisional", *on_circle(CENTRE, 1.15 * RADIUS, middles()[0]), along=0)
    marks = read_pie(sheet.page(), None).marks
    assert [mark.label.text for mark in marks if mark.label and mark.label.confidence >= SURE] == NAMES[1:4]


def test_the_end_of_a_range_is_not_the_thousands_of_a_count():
    name, number = split("20 to 29 796")
    assert (name, number.value) == ("20 to 29", 796)
    assert split("20 to 29") == ("20 to 29", None)


def test_a_heading_close_above_names_no_slice():
    sheet = pie([30, 40, 30])
    sheet.write("A closer look at orders", CENTRE[0], CENTRE[1] - RADIUS - 14)
    assert labels(read_pie(sheet.page(), None)) == [None] * 3


def test_a_bare_disc_in_a_compressed_picture_is_more_likely_a_plate():
    assert (
        read_pie(pie().page(), None).confidence > LIKELY > read_pie(pie().page(quality=40), None).confidence
    )


def test_a_thin_grey_slice_is_no_shadow_though_ink_overhangs_the_rim():
    shares = [48, 30, 20, 2]
    sheet = pie(shares, [BLUE, ORANGE, GREEN, (166, 166, 166)])
    sheet.box(CENTRE[0] - 25, CENTRE[1] + RADIUS - 4, CENTRE[0] + 35, CENTRE[1] + RADIUS + 14, "black")
    assert [mark.value.value for mark in read_pie(sheet.page(), None).marks] == pytest.approx(shares, abs=0.5)
