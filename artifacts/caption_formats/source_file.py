"""What a caption format is given, and the formats that are installed."""

import io
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from ...core.errors import InputError
from ...core.plugins import Registry
from ..image_folder import is_file
from ..storage.encodings import decode_users_text
from ..storage.files import opened, read_bytes
from .captioned import Source
from .columns import ColumnOptions


class NotText(InputError):
    """The file is left to the formats that are binary."""


@dataclass
class SourceFile:
    """A user's file. No more of it is read than a format asks for."""

    path: Path
    options: ColumnOptions

    @cached_property
    def head(self) -> bytes:
        """Its first 4,096 bytes."""
        with self.open() as file:
            return file.read(4096)

    def open(self) -> AbstractContextManager[IO[bytes]]:
        """For a format that is streamed. A pipe's content is in memory."""
        return opened(self.path) if self._piped is None else io.BytesIO(self._piped)

    def read_bytes(self) -> bytes:
        return read_bytes(self.path) if self._piped is None else self._piped

    @cached_property
    def text(self) -> str:
        """Decoded once for all formats, as `--encoding` says."""
        raw = self.read_bytes()
        try:
            return decode_users_text(raw, self.path, self.options.encoding)
        except InputError as error:
            raise NotText(str(error)) from None

    @cached_property
    def _piped(self) -> bytes | None:
        """A pipe can be read only once."""
        return None if is_file(self.path) else read_bytes(self.path)


CaptionFormat = Callable[[SourceFile], Source | None]
"""Reads a file, or returns None if it is in another format. Name one in the entry-point group below."""

FORMATS: Registry[CaptionFormat] = Registry(
    "capt.formats",
    {
        "excel": "capt.artifacts.caption_formats.workbooks:read_workbook",
        "parquet": "capt.artifacts.caption_formats.packed:read_parquet",
        "webdataset": "capt.artifacts.caption_formats.packed:read_webdataset",
        "json-lines": "capt.artifacts.caption_formats.json_captions:read_json_lines",
        "json": "capt.artifacts.caption_formats.json_captions:read_json_captions",
        "caption-rows": "capt.artifacts.caption_formats.results:read_caption_text",
        "flickr": "capt.artifacts.caption_formats.flickr:read_tokens",
        "table": "capt.artifacts.caption_formats.sources:read_table",
    },
)
