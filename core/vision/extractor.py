"""Boxes from one source and features from another make an image's regions (Shi et al., section 2.1.1)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from ..errors import CaptError
from ..hardware import Hardware
from .detectors import Detector, Selection
from .encoders import ContrastiveEncoder, Encoder, FeatureMaps
from .images import decode_image
from .regions import NO_CLASS, PROBED_BOX, WHOLE_IMAGE, Box, Picture, Regions, rings
from .view import View

_PROBED_DETECTOR_SIDE = 192


def grid_boxes(side: int) -> list[Box]:
    return [
        (column / side, row / side, (column + 1) / side, (row + 1) / side, NO_CLASS)
        for row in range(side)
        for column in range(side)
    ]


class _Found(NamedTuple):
    boxes: list[Box]
    confidences: list[float]


@dataclass
class RegionExtractor:
    """With no detector, boxes come with the pictures. With no encoder, the detector describes its own."""

    detector: Detector | None
    encoder: Encoder | None
    selection: Selection
    whole_image: bool
    pool: int
    map_size: int
    hardware: Hardware

    def __post_init__(self) -> None:
        networks = [network for network in (self.detector, self.encoder) if network is not None]
        self._views = [network.view for network in networks]
        for network in networks:
            network.eval().to(self.hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def decode(self, data: bytes, boxes: Sequence[Box]) -> Picture:
        """The part that workers do."""
        image = decode_image(data, least_side=max(view.size for view in self._views) * 3 // 2)
        return Picture({view: view.pixels(image) for view in self._views}, boxes)

    @torch.inference_mode()
    def __call__(self, pictures: Sequence[Picture]) -> list[Regions]:
        by_shape = defaultdict(list)
        for index, picture in enumerate(pictures):
            by_shape[picture.pixels[self._views[0]].shape].append(index)
        regions: dict[int, Regions] = {}
        with self.hardware.autocast():
            for indices in by_shape.values():
                regions.update(zip(indices, self._extract([pictures[i] for i in indices]), strict=True))
        return [regions[index] for index in range(len(pictures))]

    def fingerprint(self) -> dict[str, Tensor]:
        """What each network makes of one fixed picture."""
        device, answers = self.hardware.device, {}
        box = [torch.tensor([PROBED_BOX[:4]], device=device)]

        def picture(view: View, side: int) -> Tensor:
            return view.normalise(torch.from_numpy(rings(side))[None].to(device))

        if (detector := self.detector) is not None:
            (found,), maps = detector(picture(detector.view, _PROBED_DETECTOR_SIDE))
            answers["detector's features"] = maps.pool(box, 1)[0]
            answers["detector's confidences"] = found.confidences.sort(descending=True).values[:1].log()
        if (encoder := self.encoder) is not None:
            maps = encoder(picture(encoder.view, encoder.view.size))
            answers["encoder's features"] = maps.pool(box, 1)[0]
            if isinstance(encoder, ContrastiveEncoder) and maps.class_token is not None:
                answers["encoder's embedding"] = maps.class_token[0]
        return answers

    def _extract(self, pictures: list[Picture]) -> list[Regions]:
        found = [_Found(list(picture.boxes), [1.0] * len(picture.boxes)) for picture in pictures]
        if self.detector is not None:
            found, maps = self._detect(self.detector, pictures)
        if self.encoder is not None:
            maps = self.encoder(self._input(self.encoder.view, pictures))
        for image in found:
            if self.whole_image or not image.boxes:
                image.boxes.append(WHOLE_IMAGE)
                image.confidences.append(1.0)
        return self._describe(found, maps)

    def _input(self, view: View, pictures: list[Picture]) -> Tensor:
        pixels = torch.stack([picture.pixels[view] for picture in pictures])
        return view.normalise(pixels.to(self.hardware.device))

    def _detect(self, detector: Detector, pictures: list[Picture]) -> tuple[list[_Found], FeatureMaps]:
        candidates, maps = detector(self._input(detector.view, pictures))
        found = []
        for kept in map(self.selection, candidates):
            labelled = zip(kept.boxes.tolist(), kept.labels.tolist(), strict=True)
            boxes = [(*corners, detector.classes[label]) for corners, label in labelled]
            found.append(_Found(boxes, kept.confidences.tolist()))
        return found, maps

    def _describe(self, found: list[_Found], maps: FeatureMaps) -> list[Regions]:
        corners = [np.array([box[:4] for box in image.boxes], np.float32) for image in found]
        pooled = maps.pool([torch.from_numpy(boxes).to(self.hardware.device) for boxes in corners], self.pool)
        features = pooled.split([len(boxes) for boxes in corners])
        if self.whole_image and self.pool == 1 and maps.class_token is not None:
            for image_features, summary in zip(features, maps.class_token, strict=True):
                image_features[-1] = summary
        coarse = adaptive_avg_pool2d(maps.grid.float().cpu(), self.map_size).permute(0, 2, 3, 1)
        return [
            Regions(
                features=_half(features[index]),
                boxes=corners[index],
                classes=[box[4] for box in image.boxes],
                confidences=np.array(image.confidences, np.float32),
                map=_half(coarse[index]),
            )
            for index, image in enumerate(found)
        ]


def _half(values: Tensor) -> NDArray[np.float16]:
    half = values.half().contiguous().cpu().numpy()
    if not np.isfinite(half).all():
        raise CaptError(
            "The encoder gave features that are NaN or too large for float16, so its weights may be damaged. "
            "Check them, or choose another `features.encoder`."
        )
    return half
