import numpy as np
import pytest
from matplotlib.patches import Patch
from plotted import new_axes, page_of

from capt.core.reading.describe.claims import SURE
from capt.core.reading.kinds.areas.reading import read_areas
from capt.core.reading.legend import find_legend

YEARS = np.arange(2010, 2021)
DATA = {
    "North": np.array([12, 18, 15, 26, 31, 28, 40, 47, 44, 58, 63]),
    "South": np.array([55, 52, 57, 49, 41, 45, 33, 30, 35, 24, 20]),
    "East": np.array([0, 0, 0, 9, 17, 13, 28, 21, 26, 30, 34]),
}
COLOURS = ["C0", "C1", "C2"]


def read(axes, quality=None):
    page = page_of(axes, quality)
    return read_areas(page, find_legend(page))


def with_legend(axes, names=DATA):
    samples = [Patch(color=f"C{number}", label=name) for number, name in enumerate(names)]
    axes.legend(handles=samples, loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False)
    return axes


def stacked(data=DATA, years=YEARS, **style):
    axes = new_axes()
    axes.stackplot(years, *data.values(), colors=COLOURS, **style)
    return axes


def assert_read(reading, data=DATA, years=YEARS, within=1):
    for series, trace in enumerate(reading.series):
        cells = {m.label.text: m.value.value for m in reading.marks if m.series == series and m.label}
        values = data[trace.name and trace.name.text]
        assert [cells[str(year)] for year in years] == pytest.approx(values, abs=within)
    assert len(reading.series) == len(data) and reading.all_series > 0.95


@pytest.mark.parametrize("outlined", [False, True])
@pytest.mark.parametrize("values", [DATA["North"], DATA["East"], DATA["North"] - 30], ids=str)
def test_one_area_gives_its_edge(values, outlined):
    axes = new_axes()
    axes.grid()
    axes.fill_between(YEARS, values, alpha=0.4, lw=0)
    axes.plot(YEARS, values, lw=2 * outlined)
    assert_read(read(axes), {None: values})


@pytest.mark.parametrize("style", [{}, {"alpha": 0.6}, {"edgecolor": "white", "lw": 1}], ids=str)
def test_a_stack_gives_its_parts_though_they_are_paler_than_their_samples(style):
    reading = read(with_legend(stacked(**style)))
    assert_read(reading, within=1.3)
    assert reading.arrangement == "stacked"


def test_an_area_that_fades_downwards_is_one_layer():
    axes = new_axes()
    outline = axes.fill_between(YEARS, DATA["North"], color="none").get_paths()[0]
    fading = np.linspace((0.1, 0.4, 0.8), (0.95, 0.97, 0.99), 200)[:, None]
    axes.imshow(fading, extent=(2009, 2021, 0, 70), aspect="auto").set_clip_path(outline, axes.transData)
    assert_read(read(axes), {None: DATA["North"]})


def test_a_stack_is_read_through_jpeg():
    assert_read(read(with_legend(stacked()), quality=75), within=1.5)


def test_shares_of_a_whole_are_read_at_uneven_years():
    years = [1960, 1970, 1980, 1990, 2000, 2005, 2010, 2013, 2015, 2017, 2018]
    shares = {name: 100 * values / sum(DATA.values()) for name, values in DATA.items()}
    assert_read(read(with_legend(stacked(shares, years))), shares, years)


def test_layers_are_named_by_the_text_beside_them():
    axes = stacked()
    axes.set_xlim(2010, 2020)
    for name, height in zip(DATA, (31, 73, 100), strict=True):
        axes.text(2020.2, height, name, va="center")
    assert_read(read(axes))


def test_translucent_areas_that_overlap_are_not_taken_for_a_stack():
    axes, data = new_axes(), {name: DATA[name] for name in ("North", "South")}
    for values, colour in zip(data.values(), COLOURS, strict=False):
        axes.fill_between(YEARS, values, color=colour, alpha=0.5, lw=0)
    reading = read(with_legend(axes, data))
    assert_read(reading, data)
    assert reading.arrangement != "stacked"


def test_a_shaded_period_is_no_layer():
    axes = stacked()
    axes.axvspan(2012, 2014, color="0.92", zorder=0)
    assert_read(read(with_legend(axes)))


def test_an_entry_with_no_layer_casts_doubt_on_extremes():
    assert read(with_legend(stacked(), [*DATA, "West"])).all_series < SURE


@pytest.mark.parametrize(("opacity", "order"), [(0.3, 1), (0.75, -1)])
def test_three_translucent_areas_are_not_confused(opacity, order):
    axes = new_axes()
    for values, colour in [*zip(DATA.values(), COLOURS, strict=True)][::order]:
        axes.fill_between(YEARS, values, color=colour, alpha=opacity, lw=0)
    assert_read(read(with_legend(axes)))
