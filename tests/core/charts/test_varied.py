"""The varied generator: its truth is what its pictures show."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageColor

from capt.artifacts.dataset import read_dataset
from capt.core.charts.chart import FIGCAP_TYPES, Chart, Series
from capt.core.charts.dice import Dice
from capt.core.charts.facts import defect
from capt.core.charts.synthesis.canvas import CanvasText, Font
from capt.core.charts.synthesis.figcap import figure_of
from capt.core.charts.synthesis.varied.content import Content
from capt.core.charts.synthesis.varied.design import Design
from capt.core.charts.synthesis.varied.marks import spread
from capt.core.charts.synthesis.varied.notation import Notation
from capt.core.charts.synthesis.varied.page import draw_page
from capt.core.charts.synthesis.varied.sheet import Crowded, Sheet
from capt.core.charts.synthesis.varied.theme import choose_theme
from capt.stages.synthesize import synthesize
from capt.stages.workspace import Workspace

FONT = Font("DejaVuSans", 12)
PLAIN = Design(
    width=600, height=400, key="axis", legend_titled=False, colouring="distinct", printed="none",
    as_shares=False, value_axis=True, from_zero=True, crowding="skip", angle=45, hole=0, joined=True,
    dark=False,
)  # fmt: skip


def drawn(type, values, **changes):
    chart = Chart(type, [Series(str(2000 + place), [value]) for place, value in enumerate(values)])
    content, design = Content(chart, Notation(), True, "Year", "", ""), replace(PLAIN, **changes)
    theme = choose_theme(content, design, Dice(np.random.default_rng(0)))
    theme = replace(theme, zoom=1, font=FONT, buttons=[], banner=False, outlined=False, jpeg_quality=None)
    theme = replace(theme, tick_length=5)
    return draw_page(content, design, theme), theme


def painted(picture, colour):
    return (np.asarray(picture.image) == ImageColor.getrgb(colour)).all(axis=2)


@pytest.mark.parametrize(
    ("notation", "value", "text"),
    [
        (Notation(), 1200, "1,200"),
        (Notation(1, thousands=" ", point=","), -1200.5, "-1 200,5"),
        (Notation(1, suffix="%"), 44.5, "44.5%"),
        (Notation(1, "$", "M", 1e6), 3_200_000, "$3.2M"),
    ],
)
def test_a_value_is_written_exactly(notation, value, text):
    assert notation.rounded(value * 1.00001) == value
    assert notation.write(value) == text


@pytest.mark.parametrize(("type", "axis"), [("vertical_bar", 1), ("horizontal_bar", 0)])
def test_a_bar_ends_at_its_value_on_the_printed_scale(type, axis):
    values = [40, -20, 75]
    picture, theme = drawn(type, values)
    ticks = [text for text in picture.texts if text.text not in picture.labels]
    scale = np.polyfit([tick.box.centre[axis] for tick in ticks], [float(tick.text) for tick in ticks], 1)
    for value, colour in zip(values, theme.colours, strict=True):
        along = np.flatnonzero(painted(picture, colour).any(axis=axis))
        ends = sorted(np.polyval(scale, along[[0, -1]]))
        assert ends == pytest.approx(sorted([0, value]), abs=1.5)


@pytest.mark.parametrize("hole", [0, 0.5])
def test_a_slice_has_its_share_of_the_pie(hole):
    picture, theme = drawn("pie", [50, 30, 20], key="leaders", hole=hole)
    areas = np.array([painted(picture, colour).sum() for colour in theme.colours])
    assert areas / areas.sum() == pytest.approx([0.5, 0.3, 0.2], abs=0.01)


def test_only_labels_that_are_printed_are_listed():
    picture, _ = drawn("line", range(1, 31))
    assert list(picture.labels) == [text.text for text in picture.texts if len(text.text) == 4]
    assert 3 <= len(picture.labels) <= 15


@pytest.mark.parametrize("second", [CanvasText("South", FONT, 60, 52), CanvasText("South", FONT, 195, 50)])
def test_text_over_other_text_or_off_the_picture_is_refused(second):
    sheet = Sheet(200, 100)
    sheet.put([CanvasText("North", FONT, 50, 50)], "black")
    with pytest.raises(Crowded):
        sheet.put([second], "black")


def test_slanted_labels_may_share_their_bounding_boxes():
    sheet = Sheet(200, 100)
    for x in (100, 125):
        sheet.put([CanvasText("Netherlands", FONT, x, 10, 1, 45)], "black", str(x))
    assert sheet.labels["100"].touches(sheet.labels["125"])


def test_crowded_labels_move_apart_and_the_rest_stay():
    assert spread([52, 10, 50], 10) == [56, 10, 46]


def test_the_data_are_sound_and_of_every_kind():
    contents = [figure_of("varied", 0, number, number).content for number in range(300)]
    assert not any(defect(content.chart) for content in contents)
    assert {content.several for content in contents if content.chart.has_lines} == {False, True}
    assert any(content.rows.min() < 0 for content in contents)
    assert any(len(content.places) > 25 for content in contents if not content.chart.has_lines)
    assert all(content.rows.min() > 0 for content in contents if content.chart.type == "pie")


@pytest.mark.parametrize(("style", "types"), [("varied", FIGCAP_TYPES), ("grouped", FIGCAP_TYPES[:2])])
def test_a_dataset_holds_each_type_with_its_printed_labels(tmp_path, style, types):
    sizes = {"kind": "charts", "style": style, "count": len(types), "val": 0, "test": 0}
    settings = {f"synthesize.{key}": value for key, value in sizes.items()}
    dataset = read_dataset(synthesize(Workspace.open(run_dir=tmp_path, overrides=settings)).path)
    assert tuple(entry.chart.type for entry in dataset.entries) == types
    for turn, entry in enumerate(dataset.entries):
        picture = figure_of(style, 0, entry.id, turn).draw()
        assert entry.labels == list(picture.labels)
        assert [box[:4] for box in entry.boxes] == list(map(picture.box_of, entry.labels))
