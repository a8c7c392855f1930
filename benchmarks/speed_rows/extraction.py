"""The row `extract`: a 7 × 7 grid from ResNet-50 at 224 pixels.

The cheaper the network, the more the rest shows, and this is the cheapest that a recipe uses on large files.
"""

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import timm
import torch
from PIL import Image
from torch.nn.functional import adaptive_avg_pool2d
from torch.utils.flop_counter import FlopCounterMode
from torchvision import transforms
from torchvision.ops import roi_align

from capt.core.prefetch import batched
from capt.core.progress import SILENT, Advance, Progress
from capt.core.vision.extractor import grid_boxes
from capt.stages.extract_features import extract_features
from capt.stages.extract_features.work import build_extractor
from capt.stages.prepare import prepare
from capt.stages.settings import FeatureSettings
from capt.stages.workspace import Workspace

from .turns import Setup, Watch
from .work import ROOT

PHOTOGRAPHS = Path(os.environ.get("CAPT_TEST_DATA", ROOT.parent / "shared"), "data/coco-full-size/images")
CHOSEN = {"boxes": "grid", "encoder": "resnet50.a1_in1k"}
SETTINGS = FeatureSettings(**CHOSEN)


def _drawn(seed: int) -> bytes:
    """Of COCO's usual size, in pixels and in bytes."""
    noise = np.random.default_rng(seed).integers(256, size=(120, 160, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((640, 480)).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


@contextmanager
def jpegs(count: int) -> Iterator[tuple[Path, str]]:
    """→ a folder, and where its pictures came from"""
    real = [path.read_bytes() for path in sorted(PHOTOGRAPHS.glob("*.jpg"))]
    with TemporaryDirectory() as folder:
        for number, data in enumerate(islice(cycle(real), count) if real else map(_drawn, range(count))):
            # Bytes after a JPEG's end keep capt from seeing that it has met the picture before.
            Path(folder, f"{number}.jpg").write_bytes(data + bytes(number))
        yield Path(folder), "COCO photographs" if real else "generated, since $CAPT_TEST_DATA has no COCO"


class _FromFirstImage(Progress):
    """Loading the network is no part of the rate."""

    def __init__(self, watch: Watch) -> None:
        self._watch = watch

    @contextmanager
    def task(self, title: str, total: int, unit: str, done: int = 0) -> Iterator[Advance]:
        if title == "extract":
            self._watch.restart()
        yield lambda amount: None


def extract(setup: Setup, watch: Watch) -> None:
    """The stage itself, from reading the first file to closing features.h5."""
    count = setup.size.jpegs
    with jpegs(count) as (images, source), TemporaryDirectory() as run:
        listed = [{"id": number, "file_name": f"{number}.jpg"} for number in range(count)]
        said = [{"image_id": number, "caption": "a picture"} for number in range(count)]
        (captions := Path(run, "coco.json")).write_text(json.dumps({"images": listed, "annotations": said}))
        settings = {"data.captions": captions, "data.images": images, "device": setup.device}
        settings |= {"precision": setup.precision} | {f"features.{key}": CHOSEN[key] for key in CHOSEN}
        workspace = Workspace.open("photos", Path(run, "run"), {key: str(settings[key]) for key in settings})
        prepare(workspace, progress=SILENT)
        while True:
            extract_features(workspace, force=True, progress=_FromFirstImage(watch))
            if not watch.lap(count, jpegs=source):
                return


@torch.inference_mode()
def bare_network(setup: Setup, watch: Watch) -> None:
    """The same network, with all of capt's tuning, on pixels that lie ready on the device."""
    hardware, side = setup.hardware(), SETTINGS.encoder_size
    encoder = build_extractor(SETTINGS, hardware).networks.encoder
    pixels = torch.randn(SETTINGS.batch_size, side, side, 3, device=hardware.device).permute(0, 3, 1, 2)
    with FlopCounterMode(display=False) as counter:
        encoder(pixels[:1])
    while True:
        with hardware.autocast():
            for batch in batched(range(setup.size.jpegs), len(pixels)):
                encoder(pixels[: len(batch)])
        if not watch.lap(setup.size.jpegs, setup.size.jpegs * counter.get_total_flops()):
            return


@torch.inference_mode()
def plain_extract(setup: Setup, watch: Watch) -> None:
    """timm's network as it comes, torchvision's transforms and RoIAlign, and a file for each batch."""
    hardware, side = setup.hardware(), SETTINGS.encoder_size
    # It says so if the weights are not to be had.
    config = build_extractor(SETTINGS, hardware).networks.encoder.view
    network = timm.create_model(SETTINGS.encoder, num_classes=0).eval().to(hardware.device)
    resize = transforms.Resize((side, side), transforms.InterpolationMode.BICUBIC)
    view = transforms.Compose([resize, transforms.ToTensor(), transforms.Normalize(config.mean, config.std)])
    boxes = torch.tensor([box[:4] for box in grid_boxes(SETTINGS.grid)], device=hardware.device)
    pool = partial(roi_align, output_size=1, aligned=True)
    with jpegs(setup.size.jpegs) as (images, _), TemporaryDirectory() as out:
        while True:
            for paths in batched(sorted(images.iterdir()), SETTINGS.batch_size):
                pixels = torch.stack([view(Image.open(path).convert("RGB")) for path in paths])
                with hardware.autocast():
                    maps = network.forward_features(pixels.to(hardware.device)).float()
                arrays = pool(maps, [boxes * maps.shape[2]] * len(maps)), adaptive_avg_pool2d(maps, 7)
                np.savez(Path(out, paths[0].stem), *(array.half().cpu().numpy() for array in arrays))
            if not watch.lap(setup.size.jpegs):
                return
