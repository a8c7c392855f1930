"""Writes features as bottom-up-attention, ImageCaptioning.pytorch and Meshed-Memory have them."""

import base64
from pathlib import Path

import h5py
import numpy as np

WIDTH, HEIGHT = 640, 480


def made_up(names, width=6, seed=0):
    """Features and boxes in pixels by name. The first box is the whole image."""
    random, images = np.random.default_rng(seed), {}
    for number, name in enumerate(names):
        regions = 2 + number % 3
        boxes = np.sort(random.random((regions, 2, 2)), 1).reshape(regions, 4)
        boxes[0] = 0, 0, 1, 1
        features = random.random((regions, width), np.float32)
        images[name] = features, (boxes * [WIDTH, HEIGHT, WIDTH, HEIGHT]).astype(np.float32)
    return images


def tsv_line(name, features, boxes):
    encoded = [base64.b64encode(array.astype("<f4").tobytes()).decode() for array in (boxes, features)]
    return "\t".join([str(name), str(WIDTH), str(HEIGHT), str(len(boxes)), *encoded]) + "\r\n"


def write_tsv(images, path="features.tsv"):
    Path(path).write_bytes("".join(tsv_line(name, *arrays) for name, arrays in images.items()).encode())
    return path


def write_folder(images, path="bu"):
    for kind in ("att", "box"):
        Path(f"{path}_{kind}").mkdir(exist_ok=True)
    for name, (features, boxes) in images.items():
        np.savez_compressed(f"{path}_att/{name}.npz", feat=features)
        np.save(f"{path}_box/{name}.npy", boxes)
    return f"{path}_att"


def write_hdf5(images, path="detections.hdf5"):
    with h5py.File(path, "w") as file:
        for name, (features, boxes) in images.items():
            file[f"{name}_features"], file[f"{name}_boxes"] = features, boxes
            file[f"{name}_cls_prob"] = np.ones((len(boxes), 3))
    return path
