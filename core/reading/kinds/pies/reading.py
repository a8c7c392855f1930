"""Puts a pie's reading together."""

import numpy as np

from ...legend import Legend
from ...page import Page
from ...patches import Surface, surface_of
from ...table import Reading, Trace
from ...titles import read_title
from .disc import Disc, find_disc
from .naming import name_slices
from .slices import Cut, cut


def read_pie(page: Page, legend: Legend | None) -> Reading | None:
    surface = surface_of(page)
    disc = find_disc(surface)
    pie = cut(surface, disc) if disc and disc.rim > 0.2 else None
    if disc is None or pie is None or (confidence := _confidence(surface, disc, pie)) < 0.3:
        return None
    naming = name_slices(surface, disc, pie, legend)
    title = read_title(page, disc.box, naming.texts)
    if not any(mark.label or mark.printed for mark in naming.marks):
        # A round logo has as much, and so has a plate in a photograph.
        confidence *= 0.4 if surface.noisy and not title else 0.7
    return Reading("pie", confidence, disc.box, naming.marks, [Trace(whole=naming.whole)], title=title)


def _confidence(surface: Surface, disc: Disc, pie: Cut) -> float:
    """That this is one flat pie, with nothing else on the page."""
    blank = 1 - sum(each.span for each in pie.slices if not surface.is_ground(each.colour)) / 360
    outline = 0.97 if pie.exploded else np.interp(disc.rim + min(blank, 0.4), (0.5, 0.85), (0, 1))
    within = disc.unrolled(surface, np.linspace(0.3, 0.9, 7) * disc.hole, 90)
    nested = (
        disc.hole > 0
        and (surface.contrast(within) > 40).mean(axis=1).max() > 0.7
        and np.ptp(within[-1], axis=0).max() > 40
    )
    doubts = (
        np.interp(pie.even, (0.7, 0.9), (0, 1)),
        np.interp(disc.rest, (0.15, 0.4), (1, 0.2)),
        0.5 if nested else 1,
    )
    return float(0.995 * outline * np.prod(doubts))
