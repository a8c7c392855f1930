import pytest
from PIL import Image

from capt.core.vision.encoders import load_encoder


def test_each_cell_holds_the_roots_of_the_shares_of_its_colours():
    picture, encoder = Image.new("RGB", (64, 64), "white"), load_encoder("colours", 64)
    picture.paste("red", (32, 0, 40, 32))
    cells = encoder(encoder.view.normalise(encoder.view.pixels(picture)[None])).grid[0].square()
    white, red = 999, 900
    assert cells[white].flatten().tolist() == pytest.approx([1, 0.75, 1, 1])
    assert cells[red].tolist() == [[0, 0.25], [0, 0]]
    assert cells.sum() == pytest.approx(4)
