"""`captions.json`: the bare COCO results list, as the test server wants it. Its record lies beside it."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from ..core.errors import InputError
from .dataset import ImageId
from .files import read_json, write_json, write_text
from .record import Format, Origin, Record, digest_of

CAPTIONS = Format("capt.captions", 1, "decode")


def record_path(captions: Path) -> Path:
    return captions.with_suffix(".record.json")


def write_captions(path: Path, captions: Sequence[tuple[ImageId, str]], origin: Origin) -> None:
    results = [{"image_id": id, "caption": caption} for id, caption in captions]
    lines = ",\n".join(json.dumps(result, ensure_ascii=False) for result in results)
    write_text(path, f"[\n{lines}\n]\n")
    write_json(record_path(path), asdict(Record.of(CAPTIONS, origin, digest_of(results))), indent=2)


def read_captions_record(path: Path) -> Record:
    if not path.exists():
        raise InputError(f"{path} does not exist. Make it with `capt decode`.")
    digest = digest_of(read_json(path))
    beside = record_path(path)
    record = Record.read(read_json(beside), CAPTIONS, beside) if beside.exists() else None
    if record is None or record.digest != digest:
        raise InputError(
            f"{path} is not the file that {beside} describes. Run `capt decode` again, "
            f"or score it as it is with `capt score {path}`."
        )
    return record
