import numpy as np
import pytest
from plotted import new_axes
from roughly import BESIDE, by_series, labels_of, read_roughly, values_of

from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.boxes.reading import read_boxes
from capt.core.reading.table import BOX_LEVELS

LEVELS = {
    "Oak": (8, 21, 30, 42, 66),
    "Elm": (25, 40, 55, 63, 80),
    "Ash": (5, 14, 22, 36, 51),
    "Fir": (30, 47, 58, 72, 90),
}
BLACK = {"color": "black"}


def filled(colour, **style):
    return {"patch_artist": True, "boxprops": {"facecolor": colour, **style}}


def draw(axes, levels=LEVELS, **style):
    keys = "whislo", "q1", "med", "q3", "whishi"
    boxes = [
        dict(zip(keys, own, strict=True))
        | {"label": name, "fliers": [own[4] + 7], "mean": own[2] + 4, "cilo": own[2] - 4, "cihi": own[2] + 4}
        for name, own in levels.items()
    ]
    axes.bxp(boxes, **style)
    return axes


def read(axes, quality=None):
    return read_roughly(read_boxes, axes, quality)


def assert_levels(reading, levels=LEVELS, within=0.7):
    for at, name in enumerate(BOX_LEVELS):
        marks = by_series(reading)[name]
        found = dict(zip(labels_of(marks), values_of(marks), strict=True))
        assert found == pytest.approx({label: own[at] for label, own in levels.items()}, abs=within)


@pytest.mark.parametrize(
    ("style", "quality"),
    [
        ({"showmeans": True}, 60),
        ({"whiskerprops": {"ls": "--"}, "medianprops": {"lw": 3, **BLACK}, **filled("0.83")}, 60),
        ({"orientation": "horizontal", **filled("C0")}, None),
        ({"shownotches": True, "medianprops": BLACK}, None),
        ({"showcaps": False, "widths": 0.75, **filled("white")}, None),
        ({"medianprops": {"color": "white", "lw": 1.5}, **filled("C0", lw=0)}, None),
        ({"showmeans": True, "meanline": True}, None),
    ],
)
def test_five_levels_are_measured_for_each_box(style, quality):
    axes = draw(new_axes(axisbelow=True), **style)
    axes.grid()
    reading = read(axes, quality)
    assert_levels(reading)
    assert min(trace.whole for trace in reading.series) >= SURE


def test_jittered_points_and_brackets_are_no_part_of_a_box():
    axes, random = draw(new_axes(), widths=0.6, medianprops=BLACK), np.random.default_rng(0)
    for place, own in enumerate(LEVELS.values(), 1):
        axes.scatter(
            place + random.uniform(-0.2, 0.2, 30),
            random.uniform(own[0], own[4], 30),
            s=10,
            c="black",
            zorder=5,
        )
    axes.plot([2, 2, 4, 4], [100, 103, 103, 100], c="black")
    assert_levels(read(axes), within=1.2)


def test_boxes_that_touch_in_a_group_are_named_by_category_and_series():
    axes, (oak, elm, ash, fir) = new_axes(), LEVELS.values()
    for name, colour, shift, own in (("Wet", "C0", -0.2, (oak, ash)), ("Dry", "C1", 0.2, (elm, fir))):
        style = {"positions": [shift, 1 + shift], "widths": 0.4, "medianprops": BLACK, "label": name}
        draw(axes, dict(enumerate(own)), **style, **filled(colour))
    axes.set_xticks([0, 1], ["May", "June"])
    axes.legend(**BESIDE)
    assert_levels(read(axes), {"May, Wet": oak, "May, Dry": elm, "June, Wet": ash, "June, Dry": fir})


def test_a_median_on_a_quartile_is_found_by_its_weight():
    levels = LEVELS | {"Oak": (8, 21, 21, 42, 66), "Elm": (25, 40, 63, 63, 63), "Ash": (5, 22, 22, 22, 51)}
    assert_levels(read(draw(new_axes(), levels, medianprops={"lw": 3, **BLACK})), levels)


def test_a_median_that_does_not_show_is_left_out():
    reading = read(draw(new_axes(), LEVELS | {"Oak": (8, 21, 21, 42, 66)}, medianprops={"lw": 0.5, **BLACK}))
    assert labels_of(by_series(reading)["median"]) == ["Elm", "Ash", "Fir"]
    assert reading.series[BOX_LEVELS.index("median")].whole < SURE


def test_bars_with_error_bars_are_no_boxes():
    axes = new_axes()
    axes.bar(list(LEVELS), [30, 55, 22, 58], yerr=6, capsize=12, color="0.8", edgecolor="black")
    assert read(axes) is None
