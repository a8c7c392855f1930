"""The GPUs here are mocks."""

import pytest
import torch
from gpus import FULL, NO_KERNELS, OLD_DRIVER, WORKS, gpus

from capt.core.errors import InputError
from capt.core.hardware import choose_hardware

FAULTS = [(OLD_DRIVER, "driver on your system is too old"), (NO_KERNELS, "no kernel image")]


@pytest.mark.parametrize(("abilities", "bfloat16"), [({"avx2": True}, False), ({"avx512_bf16": True}, True)])
def test_precision_follows_the_hardware(monkeypatch, abilities, bfloat16):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: abilities)
    assert choose_hardware("cpu", "auto").bfloat16 == bfloat16


def test_a_missing_device_is_an_error_and_not_a_fallback():
    with pytest.raises(InputError, match="cuda:99"):
        choose_hardware("cuda:99", "auto")


@pytest.mark.parametrize(("card", "cause"), FAULTS)
def test_auto_passes_over_a_gpu_that_torch_cannot_use_and_says_why(card, cause):
    with gpus(card), pytest.warns(UserWarning, match=f"{cause}.*works on the CPU"):
        assert choose_hardware("auto", "auto").device.type == "cpu"


@pytest.mark.parametrize(("card", "cause"), FAULTS)
@pytest.mark.parametrize("name", ["cuda", "cuda:0"])
def test_to_name_such_a_gpu_is_an_error_with_torchs_reason(name, card, cause):
    with gpus(card), pytest.raises(InputError, match=f"cannot use the GPU cuda:0 .*{cause}"):
        choose_hardware(name, "float32")


@pytest.mark.parametrize(
    ("cards", "local_rank", "index"),
    [
        ([WORKS, WORKS], 0, 0),
        ([NO_KERNELS, WORKS], 0, 1),
        ([FULL], 0, 0),
        ([WORKS] * 2, 1, 1),
        ([WORKS], 3, 0),
    ],
)
def test_a_process_gets_its_own_gpu_or_the_next_that_works(cards, local_rank, index):
    with gpus(*cards):
        assert choose_hardware("auto", "auto", local_rank).device == torch.device("cuda", index)
