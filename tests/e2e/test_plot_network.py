import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from capt.core.reading.ocr.networks import Networks
from capt.core.reading.panels.network import CLASSES, SIDE, STRIDE


@pytest.mark.slow
def test_one_command_trains_a_network_that_the_reader_can_run(tmp_path):
    command = [sys.executable, "-m", "tools.plot_network", "--steps", "8", "--out", tmp_path / "plots.onnx"]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    planes = np.ones((1, 4, SIDE, SIDE), np.float32)
    ((maps,),) = Networks(1).session(tmp_path / "plots.onnx").run(["maps"], {"planes": planes})
    assert maps.shape == (2 + len(CLASSES), SIDE // STRIDE, SIDE // STRIDE)
    assert np.allclose(maps[2:].sum(axis=0), 1, atol=1e-4)
