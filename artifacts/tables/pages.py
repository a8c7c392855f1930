"""`index.html` and the pages after it. Each holds its pictures, and needs no other file and no script."""

import base64
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import jinja2

from ..storage.files import discard
from .exhibits import Exhibit
from .names import content_of, digest_of_bytes, free_path, is_page_name, page_name, write_bytes

PICTURES_A_PAGE = 100
_CELLS_A_TABLE = 2000
"""The rest are only in the CSV file."""


class Shown(NamedTuple):
    exhibit: Exhibit
    thumbnail: Path | None


def write_pages(folder: Path, pictures: list[Shown]) -> list[Path]:
    """In place of the earlier ones, but for those that have been edited."""
    shares = [pictures[n : n + PICTURES_A_PAGE] for n in range(0, len(pictures), PICTURES_A_PAGE)]
    paths = [free_path(folder / page_name(n + 1), _is_sealed) for n in range(len(shares))]
    for number, (path, share) in enumerate(zip(paths, shares, strict=True), 1):
        text = _template().render(
            pictures=share, total=len(pictures), number=number, pages=paths, most_cells=_CELLS_A_TABLE
        )
        body = f"{text}\n".encode(errors="backslashreplace")
        write_bytes(path, body + _seal(body))
    for path in folder.glob("index*.html"):
        if path not in paths and is_page_name(path.name) and _is_sealed(content_of(path) or b""):
            discard(path)
    return paths


def _seal(body: bytes) -> bytes:
    """A page's last line. By it, capt knows a page of its own that nobody has edited."""
    return f"<!-- capt.tables-page {digest_of_bytes(body)} -->\n".encode()


def _is_sealed(page: bytes) -> bool:
    body = page[: -len(_seal(b""))]
    return page == body + _seal(body)


def _grouped(number: str) -> str:
    """Four digits may be a year."""
    return f"{Decimal(number):,f}" if number and abs(float(number)) >= 10_000 else number


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__.rsplit(".", 2)[0]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        base64=lambda path: base64.b64encode((path and content_of(path)) or b"").decode(),
        grouped=_grouped,
        link=lambda name: f"./{quote(name)}",
    )
    return environment.get_template("tables.html")
