"""A program that uses capt as a library keeps its process as it has set it up."""

import ctypes
import subprocess
import sys

import pytest
import torch
from transformers.utils import logging

from capt.core.errors import InputError
from capt.core.vision.encoders import load_encoder
from capt.stages.train_xe import train_xe
from capt.stages.workspace import Workspace

pytestmark = pytest.mark.small_project

ALLOCATES = """
import ctypes

class Counts(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "abcd"] + [("mapped", ctypes.c_size_t * 6)]

def maps_a_large_block():
    libc = ctypes.CDLL(None)
    libc.mallinfo2.restype = Counts
    before, block = libc.mallinfo2().mapped[0], bytes(1 << 28)
    return libc.mallinfo2().mapped[0] - before >= len(block)

from capt.cli.main import main
from capt.core.hardware import choose_hardware
choose_hardware("cpu", "auto")
as_a_library = maps_a_large_block()
main(["--help"])
print(as_a_library, maps_a_large_block())
"""


@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc 2.33")
def test_only_the_command_changes_the_allocator():
    assert subprocess.check_output([sys.executable, "-c", ALLOCATES], text=True).split()[-2:] == [
        "True",
        "False",
    ]


def test_training_leaves_the_callers_random_numbers_alone(trained):
    torch.manual_seed(7)
    expected = torch.rand(3)
    torch.manual_seed(7)
    train_xe(Workspace.open("pipeline.toml", trained.run, {"xe.epochs": 1}), force=True)
    assert torch.rand(3).equal(expected)


def test_loading_a_network_leaves_the_logging_of_transformers_alone(tmp_path):
    logging.set_verbosity_warning()
    bars = logging.is_progress_bar_enabled()
    with pytest.raises(InputError):
        load_encoder(f"transformers:{tmp_path}", 32)
    assert (logging.get_verbosity(), logging.is_progress_bar_enabled()) == (logging.WARNING, bars)
