"""The thin lines that lead from the rim of a pie to its labels."""

from typing import NamedTuple

import cv2
import numpy as np

from ...masks import Floats, grown, opened
from ...patches import Surface
from .disc import Disc, ink_of


class Leader(NamedTuple):
    angle: float
    """At which it leaves the pie."""
    end: Floats


def find_leaders(surface: Surface, disc: Disc) -> list[Leader]:
    marked = ink_of(surface, 30 if surface.noisy else 14)
    solid = opened(marked, surface.stroke + 1, surface.stroke + 1)
    ink = (marked & ~grown(solid, 1)).astype(np.uint8)
    centre, radii = disc.centre.astype(int).tolist(), (disc.radii + 3).astype(int).tolist()
    cv2.ellipse(ink, centre, radii, 0, 0, 360, (0,), cv2.FILLED)
    for text in surface.page.texts:
        ink[text.box.grown(1).window] = 0

    leaders = []
    for contour in cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if len(contour) < 8:
            continue
        points = contour[:, 0] + 0.5
        reaches = disc.reach(points)
        start = points[reaches.argmin()]
        lengths = np.linalg.norm(points - start, axis=1)
        # Its outline goes out and comes back. A longer one is of several lines that have run together.
        lone = len(points) < 3.2 * lengths.max() + 6
        if lone and reaches.min() < 1.12 + 4 / disc.radius and np.ptp(reaches) * disc.radius > 3:
            leaders.append(Leader(float(disc.angle(start)), points[lengths.argmax()]))
    return leaders
