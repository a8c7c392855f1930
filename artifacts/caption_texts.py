"""A `.txt` beside each picture, and the hidden record by which capt knows those that it wrote."""

import hashlib
import json
import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from .image_folder import folded, is_image_name, without_suffix
from .storage.files import write_text
from .storage.record import DIGEST_LENGTH, Provenance, digest_of
from .tables.names import content_of, digest_of_bytes

RECORD_NAME = ".capt-texts.jsonl"


class WrittenText(NamedTuple):
    picture: str
    """The digest of the picture that it describes."""
    job: Provenance


def picture_digest(picture: Path) -> str:
    with picture.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]


class TextFolder:
    """One folder's texts. The record is only added to, so a line that is lost just protects its text."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._record = folder, folder / RECORD_NAME
        self._names: dict[str, list[str]] = defaultdict(list)
        self._pictures: dict[str, list[str]] = defaultdict(list)
        with suppress(OSError, ValueError):
            for name in sorted(os.listdir(folder)):  # noqa: PTH208
                self._names[folded(name)].append(name)
                if is_image_name(name):
                    self._pictures[folded(without_suffix(name))].append(name)
        self._jobs: dict[str, Provenance] = {}
        self._written: dict[tuple[str, str], WrittenText] = {}
        for line in (content_of(self._record) or b"").splitlines():
            with suppress(ValueError, RecursionError, KeyError):
                self._note(json.loads(line))

    def _note(self, line: object) -> None:
        match line:
            case {"job": str(job), "settings": dict(settings), "inputs": dict(inputs)}:
                self._jobs[job] = Provenance(settings, inputs)
            case {"job": str(job), "file": str(file), "text": str(text), "picture": str(picture)}:
                self._written[file, text] = WrittenText(picture, self._jobs[job])

    def text_of(self, picture: str) -> Path:
        """The one that `prepare` would read, in whichever case, if the picture has any."""
        stem = without_suffix(picture)
        usual = [f"{picture}.caption", f"{stem}.caption", f"{picture}.txt", f"{stem}.txt"]
        return self._folder / next(
            (name for each in usual for name in self._names.get(folded(each), [])), usual[-1]
        )

    def namesakes(self, picture: str) -> list[str]:
        """The pictures that would have this one's text, with itself."""
        return self._pictures.get(folded(without_suffix(picture)), [])

    def written(self, text: Path) -> WrittenText | None:
        """None unless the file is just as capt wrote it."""
        content = content_of(text)
        return None if content is None else self._written.get((text.name, digest_of_bytes(content)))

    def is_foreign(self, text: Path) -> bool:
        return os.path.lexists(text) and not self.written(text)

    def write(self, text: Path, caption: str, picture: str, job: Provenance) -> None:
        """The record comes first, so that a kill leaves no text of capt's that it does not know."""
        content = (" ".join(caption.split()) + "\n").encode(errors="backslashreplace")
        key = digest_of(asdict(job))
        lines: list[dict[str, object]] = (
            [] if key in self._jobs else [{"job": key, "version": 1} | asdict(job)]
        )
        lines.append({"job": key, "file": text.name, "text": digest_of_bytes(content), "picture": picture})
        with self._record.open("ab") as file:
            file.write("".join(f"\n{json.dumps(line)}" for line in lines).encode())
        write_text(text, content.decode())
        for line in lines:
            self._note(line)
