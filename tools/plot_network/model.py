"""A U-Net with attention at its narrowest, so that each cell knows of the whole figure."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from capt.core.reading.panels.network import CLASSES, SIDE

_WIDTH = 128


def _conv(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = _conv(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(x, self.body(x))


class _Up(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow, self.mix = _conv(inputs, outputs, kernel=1), _conv(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        mixed: Tensor = self.mix(F.interpolate(self.narrow(coarse), scale_factor=2) + fine)
        return mixed


class PlotNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.at_4 = nn.Sequential(_conv(4, 16, 2), _conv(16, 24, 2))
        self.at_8 = nn.Sequential(_conv(24, 48, 2), _Residual(48))
        self.at_16 = nn.Sequential(_conv(48, 80, 2), _Residual(80), _Residual(80))
        self.at_32 = nn.Sequential(_conv(80, _WIDTH, 2), _Residual(_WIDTH))
        self.positions = nn.Parameter(0.1 * torch.randn((SIDE // 32) ** 2, _WIDTH))
        layer = nn.TransformerEncoderLayer(_WIDTH, 4, 2 * _WIDTH, 0, batch_first=True, norm_first=True)
        self.attention = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.spread = nn.Sequential(_Residual(_WIDTH), _Residual(_WIDTH))
        self.to_16, self.to_8 = _Up(_WIDTH, 80), _Up(80, 48)
        self.places, self.classes = nn.Conv2d(48, 2, 1), nn.Conv2d(80, len(CLASSES), 1)
        self.hints = nn.Conv2d(80, len(CLASSES), 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 4, SIDE, SIDE) → the logits of core, plot and each class, in cells of STRIDE; and hints.

        Hints are the classes as the marks alone suggest them. They only hasten the training.
        """
        at_8 = self.at_8(self.at_4(planes))
        at_16 = self.at_16(at_8)
        at_32 = self.at_32(at_16)
        cells = self.attention(at_32.flatten(2).transpose(1, 2) + self.positions)
        up_16 = self.to_16(self.spread(cells.transpose(1, 2).reshape(at_32.shape)), at_16)
        up_8 = self.to_8(up_16, at_8)
        classes = F.interpolate(self.classes(up_16), scale_factor=2)
        return torch.cat([self.places(up_8), classes], dim=1), self.hints(at_16)


class WithOdds(nn.Module):
    """What is shipped."""

    def __init__(self, network: PlotNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> Tensor:
        logits, _ = self.network(planes)
        return torch.cat([logits[:, :2].sigmoid(), logits[:, 2:].softmax(dim=1)], dim=1)
