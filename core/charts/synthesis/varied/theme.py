"""The fonts, colours and ornament that capt's own drawing gives a design."""

from dataclasses import dataclass, replace
from typing import Literal

from ...dice import Dice
from ..canvas import Dashes, Font
from .content import Content
from .design import Design
from .palettes import choose_colours
from .words import BUTTONS

_FONTS = {
    ("DejaVuSans", "DejaVuSans-Bold"): 5.0,
    ("DejaVuSans", "DejaVuSans"): 3,
    ("DejaVuSans", "DejaVuSerif-Bold"): 1,
    ("DejaVuSans-Bold", "DejaVuSans-Bold"): 0.7,
    ("DejaVuSans-Oblique", "DejaVuSans-BoldOblique"): 0.5,
    ("DejaVuSerif", "DejaVuSerif-Bold"): 1.5,
    ("DejaVuSansMono", "DejaVuSansMono-Bold"): 1,
    ("STIXGeneral", "STIXGeneralBol"): 2,
    ("cmss10", "cmss10"): 5,
}
"""For the text and for the title, and how often."""
_LIGHT = {
    ("#ffffff", "#ffffff", "#dddddd"): 10.0,
    ("#ffffff", "#ffffff", "#b5b5b5"): 2,
    ("#ffffff", "#ebebee", "#ffffff"): 2,
    ("#ffffff", "#e6edf5", "#ffffff"): 1,
    ("#f4f4f4", "#ffffff", "#dddddd"): 1,
    ("#fdf3e4", "#fdf3e4", "#dccfbb"): 1,
    ("#dce8ee", "#dce8ee", "#ffffff"): 1,
}
_DARK = {
    ("#000000", "#000000", "#444444"): 1.0,
    ("#1d1f24", "#1d1f24", "#3b3f47"): 2,
    ("#14213a", "#1d2d4d", "#3a4a6b"): 1,
    ("#333333", "#262626", "#505050"): 1,
}
"""Paper, panel and grid."""
_DASHES: list[Dashes] = [(), (), (4, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2)]


@dataclass(frozen=True)
class Theme:
    zoom: float
    """Pixels to a unit of the design. The lengths here are in pixels."""
    font: Font
    title_font: Font
    paper: str
    panel: str
    ink: str
    faint_ink: str
    grid_colour: str
    colours: list[str]
    title_along: float
    grid: Literal["none", "values", "both"]
    grid_dashes: Dashes
    frame: Literal["none", "base", "axes", "box"]
    tick_length: float
    ticks: int
    """At most so many steps along the axis of values."""
    round_ends: bool
    """Whether that axis runs on to the next tick."""
    values_opposite: bool
    """Whether it stands at the right, or at the top."""
    value_name_level: bool
    """Whether an upright axis has its name above it."""
    legend_framed: bool
    bar_width: float
    outlined: bool
    line_width: float
    dashes: list[Dashes]
    markers: list[str]
    first_angle: float
    clockwise: bool
    buttons: list[str]
    """Of the page that the chart was cut from."""
    banner: bool
    jpeg_quality: int | None

    @property
    def gap(self) -> float:
        return 0.45 * self.font.size

    @property
    def small_font(self) -> Font:
        return replace(self.font, size=max(round(0.88 * self.font.size), 9))


def choose_theme(content: Content, design: Design, dice: Dice) -> Theme:
    zoom = dice.weighted({1: 6, 1.25: 1.5, 1.5: 1.5, 2: 1})
    size = dice.whole(10, 13 if design.width < 600 else 15) * zoom
    # Computer Modern has the letters of English and few signs.
    plain = (repr(content) + content.notation.prefix).isascii()
    fonts = {files: weight for files, weight in _FONTS.items() if plain or "cmss10" not in files}
    file, title_file = dice.weighted(fonts)
    paper, panel, grid_colour = dice.weighted(_DARK if design.dark else _LIGHT)
    mixed = content.several and dice.chance(0.25)
    return Theme(
        zoom=zoom,
        font=Font(file, round(size)),
        title_font=Font(title_file, round(size * dice.between(1.15, 1.7))),
        paper=paper,
        panel=panel,
        ink=dice.one_of(
            ["#ffffff", "#d5d5d5"] if design.dark else ["#000000", "#262626", "#444444", "#5e5e5e"]
        ),
        faint_ink="#a5a5a5" if design.dark else "#777777",
        grid_colour=grid_colour,
        colours=choose_colours(content, design.colouring, panel, dice),
        title_along=dice.one_of([0, 0.5]),
        grid=dice.one_of(("none", "values", "values", "both")) if design.value_axis else "none",
        grid_dashes=dice.one_of([(), (), (), (4, 3), (1, 2)]),
        frame=dice.one_of(("none", "base", "axes", "box") if design.value_axis else ("none", "base")),
        tick_length=dice.one_of([0, 0, 3, 5]) * zoom,
        ticks=dice.whole(4, 9),
        round_ends=dice.chance(0.55),
        values_opposite=dice.chance(0.08) and design.key != "ends",
        value_name_level=dice.chance(0.15),
        legend_framed=dice.chance(0.7 if design.key == "inside" else 0.25),
        bar_width=dice.between(0.4, 0.92),
        outlined=dice.chance(0.18),
        line_width=dice.between(1.4, 3.4) * zoom,
        dashes=[dice.one_of(_DASHES) if mixed else () for _ in content.chart.series],
        markers=[dice.one_of("osD^v") if mixed else "o" for _ in content.chart.series],
        first_angle=dice.one_of([90, 90, 0, dice.between(0, 360)]),
        clockwise=dice.chance(0.65),
        buttons=dice.some_of(BUTTONS, dice.whole(1, 3)) if dice.chance(0.15) else [],
        banner=dice.chance(0.08),
        jpeg_quality=dice.whole(45, 90) if dice.chance(0.25) else None,
    )
