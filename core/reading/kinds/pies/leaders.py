"""The thin lines that lead from the rim of a pie to its labels."""

from typing import NamedTuple

import cv2
import numpy as np

from ....charts.geometry import Rectangle
from ...patches import Floats, Surface
from .disc import Disc, ink_of


class Leader(NamedTuple):
    angle: float
    """At which it leaves the pie."""
    end: Floats


def distance_to(box: Rectangle, points: Floats) -> Floats:
    nearest = np.clip(points, (box.left, box.top), (box.right, box.bottom))
    return np.asarray(np.linalg.norm(points - nearest, axis=-1))


def find_leaders(surface: Surface, disc: Disc) -> list[Leader]:
    ink = ink_of(surface, 30 if surface.noisy else 14).astype(np.uint8)
    side = surface.stroke + 1
    solid = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    ink[cv2.dilate(solid, np.ones((3, 3), np.uint8)) > 0] = 0
    centre, radii = disc.centre.astype(int).tolist(), (disc.radii + 3).astype(int).tolist()
    cv2.ellipse(ink, centre, radii, 0, 0, 360, (0,), cv2.FILLED)
    for text in surface.page.texts:
        left, top, right, bottom = (max(round(edge), 0) for edge in text.box.grown(1))
        ink[top:bottom, left:right] = 0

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
