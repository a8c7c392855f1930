"""Pages drawn by matplotlib, with the texts that it wrote in place of OCR's."""

import io

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from capt.core.charts.geometry import Rectangle
from capt.core.reading.ocr.text import Text
from capt.core.reading.page import Page


def new_axes(**options):
    figure = Figure((5.6, 3.6), dpi=100)
    FigureCanvasAgg(figure)
    return figure.add_axes((0.12, 0.14, 0.62, 0.74), **options)


def page_of(axes, quality=None):
    """All text must be level. `quality` is JPEG's."""
    figure, written = axes.figure, []
    renderer = figure.canvas.get_renderer()
    draw_text = renderer.draw_text

    def noting(context, x, y, words, font, angle, ismath=False, mtext=None):
        width, height, descent = renderer.get_text_width_height_descent(words, font, ismath)
        colour = tuple(round(255 * each) for each in to_rgb(context.get_rgb()))
        written.append((x + width / 2, y + descent - height / 2, width, height, words, colour))
        draw_text(context, x, y, words, font, angle, ismath, mtext)

    renderer.draw_text = noting
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[..., :3].copy()
    texts = [_text(pixels, *each) for each in written]
    if quality:
        Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
        pixels = np.asarray(Image.open(file))
    left, bottom, right, top = axes.bbox.extents
    return Page(pixels, texts, plot=Rectangle(left, len(pixels) - top, right, len(pixels) - bottom))


def _text(pixels, x, y, width, height, words, colour):
    top, left = max(round(y - height / 2) - 1, 0), max(round(x - width / 2) - 1, 0)
    window = pixels[top : round(y + height / 2) + 2, left : round(x + width / 2) + 2].astype(int)
    ground = np.median(window, axis=(0, 1))
    rows, columns = np.nonzero(np.abs(window - ground).max(axis=2) > 40)
    x, y = left + (columns.min() + columns.max() + 1) / 2, top + (rows.min() + rows.max() + 1) / 2
    size = float(np.ptp(columns) + 1), float(np.ptp(rows) + 1)
    return Text(x, y, *size, 0, words, 1.0, colour, tuple(ground.astype(int).tolist()))
