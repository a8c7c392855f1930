"""What holds for every caption format, and what a plug-in's can count on."""

import io
import json
import os
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from entry_points import install

from capt.artifacts.caption_formats.captioned import CaptionedImage, Source
from capt.artifacts.caption_formats.columns import USUAL
from capt.artifacts.caption_formats.source_file import FORMATS, SourceFile
from capt.artifacts.caption_formats.sources import read_source
from capt.cli.main import main

CAPTIONS = {"a.jpg": "A dog runs", "b.jpg": "Un café noir", "c.jpg": "Two cats sleep"}


def read_bundle(file):
    """Binary, and begins as a workbook does."""
    if not file.head.startswith(b"PK") or b"bundle/" not in file.head:
        return None
    with zipfile.ZipFile(io.BytesIO(file.read_bytes())) as archive:
        texts = {Path(name).name: archive.read(name).decode() for name in archive.namelist()}
    return Source([CaptionedImage(name, name, captions=[text]) for name, text in texts.items()], "a bundle")


def read_arrows(file):
    if " => " not in file.text:
        return None
    rows = [line.split(" => ") for line in file.text.splitlines()]
    return Source([CaptionedImage(name, name, captions=[text]) for name, text in rows], "arrows")


def bundle():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in CAPTIONS.items():
            archive.writestr(f"bundle/{name}", text)
    return data.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in [("image", "caption"), *CAPTIONS.items()]:
        book.active.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def parquet():
    table = pyarrow.table({"image": list(CAPTIONS), "caption": list(CAPTIONS.values())})
    pyarrow.parquet.write_table(table, data := io.BytesIO())
    return data.getvalue()


def webdataset():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, text in CAPTIONS.items():
            for file in (name, name.replace("jpg", "txt")):
                member = tarfile.TarInfo(file)
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def lines(pattern):
    return "".join(pattern % row + "\n" for row in CAPTIONS.items()).encode()


SAMPLES = {
    "caption-rows": lines("%s\tok\t%s"),
    "excel": workbook(),
    "parquet": parquet(),
    "webdataset": webdataset(),
    "json-lines": lines('{"image": "%s", "caption": "%s"}'),
    "json": json.dumps(CAPTIONS).encode(),
    "flickr": lines("%s#0\t%s"),
    "table": b"image,caption\n" + lines("%s,%s"),
    "arrows": lines("%s => %s"),
    "bundle": bundle(),
}


@pytest.fixture(autouse=True)
def _plugin(tmp_path, monkeypatch):
    install(monkeypatch, tmp_path, FORMATS, arrows=read_arrows, bundle=read_bundle)


def captions_in(source):
    """A picture that is inside its source goes by its key."""
    names = (f"{image.id}.jpg" if source.pictures else image.file for image in source.images)
    return {name: text for name, image in zip(names, source.images, strict=True) for text in image.captions}


@pytest.mark.parametrize("name", [*FORMATS.builtins, "arrows", "bundle"])
def test_a_format_gets_its_own_file_whatever_its_name_and_also_from_a_pipe(name, tmp_path):
    (path := tmp_path / "mine").write_bytes(SAMPLES[name])
    source = FORMATS.load(name)(SourceFile(path, USUAL))
    assert captions_in(source) == CAPTIONS and read_source(path, USUAL) == source
    out, into = os.pipe()
    with os.fdopen(out, "rb"):
        with os.fdopen(into, "wb") as pipe:
            pipe.write(SAMPLES[name])
        assert read_source(Path(f"/dev/fd/{out}"), USUAL) == source


@pytest.mark.parametrize("name", ["arrows", "bundle"])
def test_a_plugins_format_is_prepared_and_scored_against(name, user, capsys):
    user.pictures(*CAPTIONS)
    user.write("mine", SAMPLES[name])
    user.write("ours.json", CAPTIONS)
    images = user.prepare("--captions mine --images .")
    assert {image["file"]: image["captions"][0] for image in images} == CAPTIONS
    user.refused("prepare --captions mine --images . --caption-column text", "--caption-column")
    user.refused("prepare --captions mine --images . --group-by patient", "--group-by")
    assert main(["score", "ours.json", "--references", "mine", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["metrics"]["ROUGE_L"] == 1


def test_a_plugin_gets_text_in_the_users_encoding(user):
    user.pictures(*CAPTIONS)
    user.write("mine", SAMPLES["arrows"].decode(), "cp1252")
    user.refused("prepare --captions mine --images .", "mine", "--encoding")
    assert user.prepare("--captions mine --images . --encoding cp1252")[1]["captions"] == ["Un café noir"]
