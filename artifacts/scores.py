"""`scores.json`, and the file of each image's scores. Both have the raw scale: CIDEr 1.2, not 120."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.metrics import Diagnostics, Interval
from ..core.metrics.metric import METRICS
from ..core.metrics.ngrams import Floats
from .caption_formats.results import Result
from .storage.files import read_document, write_document, write_text
from .storage.record import Format, Provenance, Record, digest_of

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_RENAMED = {"CHAIR_s": "Hallucinating_captions", "CHAIR_i": "Hallucinated_objects"}
"""From the names that stored scores may have."""
_PER_IMAGE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl")


def _is_per_image(path: Path, head: bytes) -> bool:
    """By its every row: an id, a caption and nothing else but scores, spelled as they are written here."""
    with suppress(ValueError, TypeError, AttributeError, IndexError, RecursionError, csv.Error):
        text, suffix = path.read_bytes().decode(), path.suffix.lower()
        if suffix in _DELIMITERS:
            rows = list(csv.DictReader(io.StringIO(text, newline=""), delimiter=_DELIMITERS[suffix]))
        else:
            rows = json.loads(text) if suffix == ".json" else list(map(json.loads, text.split("\n")[:-1]))
        id, caption, *names = rows[0]
        scores = [float(row[name] or 0) for row in rows for name in names]
        whole = all(row.keys() == rows[0].keys() for row in rows) and _per_image_text(rows, suffix) == text
        return (id, caption) == ("image_id", "caption") and bool(scores) and whole and _are_scores(names)
    return False


def _are_scores(names: Sequence[str]) -> bool:
    """Plug-ins come last, so none is imported for a file of capt's own metrics."""
    unknown = set(names) - _RENAMED.keys()
    for metric in METRICS.names():
        with suppress(InputError):
            unknown -= set(METRICS.load(metric).names if unknown else ())
    return not unknown


def _is_comparison(path: Path, head: bytes) -> bool:
    with suppress(ValueError, AttributeError, RecursionError):
        return bool(json.loads(head).keys() - {"trained_on"} == _COMPARISON_KEYS)
    return False


_COMPARISON_KEYS = {"baseline", "baseline_metrics", "systems", "images", "confidence", "signature"}

SCORES = Format("capt.scores", 1, "score", (".json",))
PER_IMAGE = Format("capt.per-image-scores", 1, "score", _PER_IMAGE_SUFFIXES, _is_per_image)
COMPARISON = Format("capt.comparison", 1, "compare", (".json",), _is_comparison)


@dataclass(frozen=True)
class Report:
    metrics: dict[str, float | None]
    """None is a score that no image defines, such as Hallucinated_objects where no object is named."""
    images: int
    signature: str
    intervals: dict[str, Interval]
    confidence: float | None
    diagnostics: Diagnostics
    uncaptioned: int
    """Images of the references, or in a pipeline of the split, that got no caption."""
    unreferenced: int
    """Images that got a caption but have no reference."""
    corpus_images: int | None
    """The size of the corpus for CIDEr's document frequencies. None where that is the scored images."""
    trained_on: int | None = None
    """Scored images that the model was trained on. None where that is not known, as for another system."""


def defined(score: float) -> float | None:
    """JSON has no NaN."""
    return None if math.isnan(score) else score


def all_defined(scores: Mapping[str, float]) -> dict[str, float | None]:
    return {name: defined(score) for name, score in scores.items()}


def scores_document(report: Report, provenance: Provenance) -> dict[str, Any]:
    payload = asdict(report)
    return asdict(Record.of(SCORES, provenance, digest_of(payload))) | payload


def write_scores(path: Path, report: Report, provenance: Provenance) -> None:
    write_document(path, SCORES, provenance, asdict(report))


def read_scores(path: Path) -> tuple[Report, Record]:
    report, record = read_document(path, SCORES, Report)
    if record.revision == 1 and record.settings.get("score.characters") is False:
        record.settings["score.characters"] = "auto"  # Each is the default of its time.
    metrics = {_RENAMED.get(name, name): score for name, score in report.metrics.items()}
    intervals = {_RENAMED.get(name, name): bounds for name, bounds in report.intervals.items()}
    return replace(report, metrics=metrics, intervals=intervals), record


def check_per_image_name(path: Path) -> None:
    if path.suffix.lower() not in _PER_IMAGE_SUFFIXES:
        suffixes = ", ".join(_PER_IMAGE_SUFFIXES)
        raise InputError(f"{path} must end in one of {suffixes}, which picks its format.")


def write_per_image(path: Path, results: Sequence[Result], scores: Mapping[str, Floats]) -> None:
    columns = {name: values.tolist() for name, values in scores.items()}
    rows = [
        {"image_id": result.id, "caption": result.caption}
        | {name: defined(values[image]) for name, values in columns.items()}
        for image, result in enumerate(results)
    ]
    write_text(path, _per_image_text(rows, path.suffix.lower()), PER_IMAGE)


def _per_image_text(rows: Sequence[Mapping[str, object]], suffix: str) -> str:
    if suffix in _DELIMITERS:
        writer = csv.writer(text := io.StringIO(), delimiter=_DELIMITERS[suffix])
        writer.writerow(rows[0])
        writer.writerows(map(_inert, row.values()) for row in rows)
        return text.getvalue()
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    return "\n".join(lines) + "\n" if suffix == ".jsonl" else "[\n" + ",\n".join(lines) + "\n]\n"


def _inert(cell: object) -> object:
    """A spreadsheet would run the caption `=1+1`. An apostrophe in front keeps it text."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
