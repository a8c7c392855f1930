"""`captions.json`: the bare COCO results list, as the test server wants it. Its record lies beside it."""

import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..core.errors import InputError
from .dataset import ImageId
from .storage.files import read_json, write_json, write_text
from .storage.guard import check_output
from .storage.record import Format, Provenance, Record, digest_of, validated


def record_path(captions: Path) -> Path:
    return captions.with_suffix(".record.json")


def _is_results_list(path: Path, head: bytes) -> bool:
    return record_path(path).is_file() and re.match(rb'\s*\[\s*\{\s*"image_id"', head) is not None


CAPTIONS = Format("capt.captions", 1, "decode", (".json",), _is_results_list)


def write_captions(
    path: Path,
    captions: Sequence[tuple[ImageId, str]],
    provenance: Provenance,
    learned: Sequence[str] | None = None,
) -> None:
    """`learned` has the ids of the images that the model was trained on, if that is known."""
    results = [{"image_id": id, "caption": caption} for id, caption in captions]
    lines = ",\n".join(json.dumps(result, ensure_ascii=False) for result in results)
    check_output(path, CAPTIONS)
    # The record comes first, since captions without one would pass for a user's file after a kill.
    record = asdict(Record.of(CAPTIONS, provenance, digest_of(results))) | {"learned": learned}
    write_json(record_path(path), record, CAPTIONS, indent=2)
    write_text(path, f"[\n{lines}\n]\n", CAPTIONS)


def read_captions_record(path: Path) -> Record:
    if not path.exists():
        raise InputError(f"{path} does not exist. Make it with `capt decode`.")
    digest = digest_of(read_json(path))
    beside = record_path(path)
    record = Record.read(read_json(beside), CAPTIONS, beside) if beside.exists() else None
    if record is None or record.digest != digest:
        raise InputError(
            f"{path} is not the file that {beside} describes. Run `capt decode` again, "
            f"or score it as it is with `capt score {shlex.quote(str(path))}`."
        )
    return record


def read_learned(path: Path) -> list[str] | None:
    """None for any results but those of `decode`, and where the model could not tell."""
    with suppress(InputError):
        if record_path(path).is_file() and read_captions_record(path):
            return validated(list[str], read_json(record_path(path)).get("learned"), path)
    return None
