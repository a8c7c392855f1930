"""`report.html`: one page that needs no other file and no network. Its record is in its head."""

import base64
import hashlib
import html
import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..core import figures
from ..core.training.state import Epoch, best_epoch
from .scores import Report
from .storage.files import write_text
from .storage.record import Format, Provenance, Record, digest_of

if TYPE_CHECKING:
    from jinja2 import Template

REPORT = Format("capt.report", 1, "report", (".html", ".htm"))

_RECORD = re.compile(rb'<meta name="capt-record" content="([^"]*)">')


@dataclass
class ReportWord:
    text: str
    probability: float | None = None
    tags: dict[str, float] = field(default_factory=dict)
    looks: dict[str, float] = field(default_factory=dict)
    """How brightly each node lights up, from 0 to 1, the strongest of each kind first. A node is a letter
    and an index: `r` for a region, `e` for an edge, `p` for a pair of cells and `l` for a label."""
    readout: list[tuple[str, str]] = field(default_factory=list)
    """The same in words, under headings."""
    spaced: bool = False
    """From the word before it."""


@dataclass
class ReportSentence:
    words: list[ReportWord]
    true: bool | None = None
    """None where there is nothing to check it against."""
    why: str = ""


class Region(NamedTuple):
    box: list[float] | None
    name: str
    """Empty for a cell of a grid."""
    outlined: bool
    """While no word is chosen."""


class DrawnEdge(NamedTuple):
    node: str
    subject: int
    predicate: str
    object: int
    probability: float


class Thumbnail(NamedTuple):
    webp: bytes
    width: int
    height: int


@dataclass
class ReportExample:
    file: str
    id: str
    score: str
    sentences: list[ReportSentence]
    references: list[str]
    picture: Thumbnail | None = None
    regions: dict[int, Region] = field(default_factory=dict)
    edges: list[DrawnEdge] = field(default_factory=list)
    pairs: dict[str, list[float]] = field(default_factory=dict)
    """The two cells' centres."""
    labels: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def has_boxes(self) -> bool:
        return any(region.box for region in self.regions.values())


class Gallery(NamedTuple):
    title: str
    about: str
    examples: list[ReportExample]


class Training(NamedTuple):
    title: str
    history: list[Epoch]


class Tile(NamedTuple):
    name: str
    value: str
    interval: str


@dataclass
class ReportPage:
    title: str
    subtitle: str
    notes: list[str]
    """What the page lacks, and why."""
    scores: Report | None
    tiles: list[Tile]
    relations: list[tuple[str, float, float]]
    """For charts: the share of each relation's claims that are true, and that would be by chance."""
    measure: str
    per_image: list[float]
    trainings: list[Training]
    galleries: list[Gallery]
    settings: dict[str, dict[str, object]]
    """Under the name of each artifact that they shaped."""


def write_report(path: Path, page: ReportPage, provenance: Provenance) -> None:
    record = asdict(Record.of(REPORT, provenance, digest_of(asdict(provenance))))
    script = _asset("report.js")
    # The page's policy lets this one script run, so even text that escaped its escaping could run nothing.
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    text = _template().render(
        page=page, record=json.dumps(record), style=_asset("report.css"), script=script, hash=script_hash
    )
    write_text(path, text + "\n", REPORT)


def read_report_record(path: Path) -> Record | None:
    """None for a page that is missing, cut short or not ours."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        text = path.read_bytes()
        if (found := _RECORD.search(text)) and text.rstrip().endswith(b"</html>"):
            return Record(**json.loads(html.unescape(found[1].decode())))
    return None


def _asset(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")


@cache
def _template() -> "Template":
    import jinja2  # Only now, since `capt run` reads the record and mostly has nothing to write.

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(figures=figures, best_epoch=best_epoch)
    environment.filters.update(
        percent=lambda share, digits=0: f"{share:.{digits}%}",
        base64=lambda data: base64.b64encode(data).decode(),
        json=lambda value: json.dumps(value, ensure_ascii=False, separators=(",", ":")),
    )
    return environment.get_template("report.html")
