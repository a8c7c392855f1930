"""Whatever happens to a file, its reader gives a result or a sentence, and never a traceback."""

import io
import json
import os
import random
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from feature_files import made_up, write_folder, write_hdf5, write_tsv
from PIL import Image

from capt.artifacts.caption_formats.coco import read_boxes
from capt.artifacts.dataset import read_dataset, write_dataset
from capt.artifacts.feature_formats.imported import Damaged, as_regions
from capt.artifacts.feature_formats.imports import common_width, open_stores
from capt.core.errors import InputError
from capt.core.progress import QUIET
from capt.core.vision.images import UnreadableImage, decode_image
from capt.stages.prepare.building import build_dataset
from capt.stages.workspace import Workspace

CASES = int(os.environ.get("CAPT_DAMAGE_CASES", 60))
INSERTS = [
    b"\0",
    b'"',
    b",",
    b";",
    b"\t",
    b"|",
    b"\n",
    b"\r",
    b"[",
    b"{",
    b"\xff",
    b"\\",
    b"#",
    b"-",
    b"9" * 30,
]
VALUES = [None, True, -1, 1.5, 1e999, "", "\ud800", "a/../\0", "x" * 300, [], [[]], [None], {}, {"raw": 1}]

pytestmark = pytest.mark.filterwarnings(
    "ignore::UserWarning", "ignore::DeprecationWarning", "ignore::PIL.Image.DecompressionBombWarning"
)


def damaged(data, uniforms):
    data = bytearray(data)
    for _ in range(uniforms.choice([1, 1, 2, 5])):
        start = uniforms.randrange(len(data) + 1)
        end = start + uniforms.choice([1, 4, 30])
        match uniforms.randrange(5):
            case 0:
                del data[start:]
            case 1:
                del data[start:end]
            case 2:
                data[start:start] = uniforms.choice([*INSERTS, data[start:end]])
            case _:
                data[start:end] = uniforms.randbytes(len(data[start:end]))
    return bytes(data)


def mistyped(value, uniforms):
    """Sound JSON, with one value of another kind or one key less."""
    if not (isinstance(value, dict | list) and value) or uniforms.random() < 0.15:
        return uniforms.choice(VALUES)
    copy, key = value.copy(), uniforms.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = mistyped(copy[key], uniforms)
    if uniforms.random() < 0.1:
        del copy[key]
    return copy


def versions(sound):
    uniforms = random.Random(0)
    for _ in range(CASES):
        if isinstance(sound, bytes):
            yield damaged(sound, uniforms)
        elif isinstance(sound, str):
            yield damaged(sound.encode(), uniforms)
        elif callable(sound):
            yield sound(uniforms)
        else:
            yield damaged(json.dumps(sound).encode(), uniforms)
            yield json.dumps(mistyped(sound, uniforms)).encode()


def survives(sound, path, read, refusal=InputError):
    refused = 0
    for data in versions(sound):
        path.write_bytes(data)
        try:
            read()
        except refusal as error:
            refused += 1
            assert refusal is not InputError or (str(path.parent) in str(error) and str(error).endswith("."))
    assert refused


def workbook(uniforms):
    """Damaged as a zip archive, or inside one that is sound."""
    book, file, out = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in (["image", "caption"], ["a.jpg", "A dog"], ["b.jpg", 3]):
        book.active.append(row)
    book.save(file)
    with zipfile.ZipFile(file) as archive, zipfile.ZipFile(out, "w") as copy:
        victim = uniforms.choice(["", "xl/workbook.xml", "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"])
        for name in sorted(set(archive.namelist()) - {"docProps/core.xml"}):  # It holds the time.
            data = archive.read(name)
            copy.writestr(zipfile.ZipInfo(name), damaged(data, uniforms) if name == victim else data)
    return out.getvalue() if victim else damaged(out.getvalue(), uniforms)


RECORDS = [{"file_name": "a.jpg", "text": ["A dog"], "split": "val", "labels": ["A"]}, {"file_name": "b.jpg"}]
IMAGES = [
    {"id": 1, "file_name": "a.jpg", "width": 4, "height": 3},
    {"id": 2, "file_name": "b.jpg", "width": 4, "height": 3},
]
CAPTIONS = {
    "csv": 'Title\nimage,caption,split\na.jpg,"A, ""B""",train\nb.jpg,"A\ncafé",test\nc.jpg,[\'x\'],val\n',
    "utf-16 tsv": "image_id\ttext\tlabels\n1\tA dog\tA|B\n2\tA café\t['C']\n".encode("utf-16"),
    "no header": "a.jpg;A dog\nb.jpg;A cat, asleep\n",
    "tokens": "a.jpg#0\tA dog .\na.jpg#1\tA pup .\nb.jpg#0\tA cat .\n",
    "excel": workbook,
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json list": RECORDS,
    "json by split": {"train": RECORDS[:1], "test": RECORDS[1:]},
    "json object": {"a.jpg": ["A dog"], "b.jpg": {"caption": "A cat"}},
    "coco": {"images": IMAGES, "annotations": [{"image_id": 1, "caption": "A dog"}]},
    "image info": {"images": IMAGES},
    "karpathy": {
        "images": [{"filename": "a.jpg", "cocoid": 1, "split": "val", "sentences": [{"raw": "A dog"}]}]
    },
    "dataset": {
        "format": "capt.dataset",
        "version": 1,
        "images": [{"id": 1, "file": "a.jpg", "split": "val"}],
    },
}


def prepare(folder, **data):
    """What is accepted must also be readable once it is written."""
    workspace = Workspace.open("grid", folder / ".run", {f"data.{key}": value for key, value in data.items()})
    write_dataset(folder / ".dataset.json", build_dataset(workspace, QUIET))
    read_dataset(folder / ".dataset.json")


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.mark.parametrize("form", CAPTIONS)
def test_captions(tmp_path, form):
    (tmp_path / "a.jpg").touch()
    survives(CAPTIONS[form], tmp_path / "mine", lambda: prepare(tmp_path, captions=tmp_path / "mine"))


@pytest.mark.parametrize(("name", "sound"), [("a.txt", "A café\nA dog"), ("metadata.jsonl", RECORDS[0])])
def test_folders(tmp_path, name, sound):
    (tmp_path / "a.jpg").touch()
    survives(sound, tmp_path / name, lambda: prepare(tmp_path, images=tmp_path))


def test_lists_of_names(tmp_path):
    captions, names = tmp_path / "mine.txt", tmp_path / "test.txt"
    captions.write_text(CAPTIONS["tokens"])
    survives("a.jpg\nb.jpg\n", names, lambda: prepare(tmp_path, captions=captions, test=names))


def test_boxes(tmp_path):
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 1, 2, 2]}
    sound = {"images": IMAGES, "annotations": [box], "categories": [{"id": 1, "name": "dog"}]}

    def read():
        boxes = [box for image in read_boxes(tmp_path / "mine").values() for box in image]
        assert all(0 <= side <= 1 for box in boxes for side in box[:4])

    survives(sound, tmp_path / "mine", read)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP"])
def test_images(tmp_path, format):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.radial_gradient("L").resize((16, 12)).convert("RGB").save(file, format, exif=exif.tobytes())

    def read():
        assert decode_image((tmp_path / "mine").read_bytes(), 32).mode == "RGB"

    survives(file.getvalue(), tmp_path / "mine", read, UnreadableImage)


@pytest.mark.parametrize(
    ("write", "victim"),
    [
        (write_tsv, "features.tsv"),
        (write_folder, "bu_att/1.npz"),
        (write_folder, "bu_box/1.npy"),
        (write_hdf5, "detections.hdf5"),
    ],
)
def test_features(tmp_path, monkeypatch, write, victim):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / write(made_up([1, 2]))

    def read():
        (store,) = open_stores([source])
        common_width([store])
        with store.reading() as load:
            for item in store.items(Path("no/cache"), QUIET):
                try:
                    if item.fault:
                        raise Damaged(item.fault)
                    regions, _ = as_regions(load(item))
                except Damaged as fault:
                    raise InputError(f"{tmp_path / victim}: {fault}.") from None
                assert np.isfinite(regions.features).all()
                assert 0 <= regions.boxes.min() <= regions.boxes.max() <= 1

    survives((tmp_path / victim).read_bytes(), tmp_path / victim, read)
