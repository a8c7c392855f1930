"""`triples.json`: each caption's triples, nouns and word tags, and the vocabularies chosen from them."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.text.triples import Parse, Tag, Triple
from .storage.files import parse_json, read_text, write_text
from .storage.record import DIGEST_LENGTH, Format, Provenance, Record, canonical, digest_of, validated

TRIPLES = Format("capt.triples", 1, "parse-triples", (".json",))

_LETTERS = {Tag.NONE: "-", Tag.OBJECT: "o", Tag.PREDICATE: "p"}
_TAGS = {letter: tag for tag, letter in _LETTERS.items()}


def _is_triple_lines(path: Path, head: bytes) -> bool:
    """JSON Lines have no record, so they are known by their keys."""
    with suppress(ValueError, AttributeError, RecursionError):
        return all(json.loads(row).keys() == {"caption", "triples"} for row in path.read_bytes().splitlines())
    return False


TRIPLE_LINES = Format("capt.triple-lines", 1, "parse-triples --text", (".jsonl", ".ndjson"), _is_triple_lines)


@dataclass(frozen=True)
class Triples:
    predicates: list[str]
    nouns: list[str]
    """Those that regions can be named after."""
    lexicon: dict[str, str]
    """The detector class of each noun that has one."""
    images: Mapping[str, list[Parse]]
    """By id, a parse for each caption."""


@dataclass(slots=True)
class _StoredParse:
    triples: list[Triple]
    nouns: list[str]
    tags: str


@dataclass
class _Stored:
    predicates: list[str]
    nouns: list[str]
    lexicon: dict[str, str]
    images: dict[str, list[Any]]


class _Parses(Mapping[str, list[Parse]]):
    """Each image's are kept as JSON until they are asked for. As objects they would be ten times the size."""

    def __init__(self, images: dict[str, list[Any]], path: Path) -> None:
        self._images, self._path = images, path

    def __getitem__(self, id: str) -> list[Parse]:
        stored = {"images": {id: json.loads(_as_json(self._images[id]))}}
        try:
            return _parses(
                validated(dict[str, dict[str, list[_StoredParse]]], stored, self._path)["images"][id]
            )
        except KeyError as error:
            raise InputError(
                f"{self._path} has the tag {error}, and tags are o, p or -. Mend the file."
            ) from None

    def __contains__(self, id: object) -> bool:
        return id in self._images

    def __iter__(self) -> Iterator[str]:
        return iter(self._images)

    def __len__(self) -> int:
        return len(self._images)


def stored_parses(parses: list[Parse]) -> list[dict[str, object]]:
    return [parse._asdict() | {"tags": "".join(_LETTERS[tag] for tag in parse.tags)} for parse in parses]


def restored_parses(stored: object, path: Path) -> list[Parse]:
    return _parses(validated(list[_StoredParse], stored, path))


def _parses(stored: list[_StoredParse]) -> list[Parse]:
    return [Parse(parse.triples, parse.nouns, [_TAGS[tag] for tag in parse.tags]) for parse in stored]


def write_triples(path: Path, triples: Triples, provenance: Provenance) -> None:
    images = {id: stored_parses(parses) for id, parses in triples.images.items()}
    payload = vars(triples) | {"images": images}
    record = Record.of(TRIPLES, provenance, digest_of(payload))
    head = json.dumps(asdict(record) | {key: value for key, value in payload.items() if key != "images"})
    lines = ",\n".join(json.dumps({id: parses}, ensure_ascii=False)[1:-1] for id, parses in images.items())
    write_text(path, f'{head[:-1]}, "images": {{\n{lines}\n}}}}\n', TRIPLES)


def read_triples_record(path: Path) -> Record:
    """Its digest is that of the file as it is now, so that an edit by hand is seen."""
    document = _document(path)
    record = Record.read(document, TRIPLES, path)
    stored, hasher = validated(_Stored, document, path), hashlib.sha256(b'{"images":{')
    for number, id in enumerate(
        sorted(stored.images)
    ):  # This is `digest_of` the payload, an image at a time.
        hasher.update(b"," * bool(number) + canonical(id) + b":" + _as_json(stored.images[id]))
    hasher.update(
        b"}," + canonical({key: value for key, value in vars(stored).items() if key != "images"})[1:]
    )
    return replace(record, digest=hasher.hexdigest()[:DIGEST_LENGTH])


def read_triples(path: Path) -> Triples:
    document = _document(path)
    Record.read(document, TRIPLES, path)
    stored = validated(_Stored, document, path)
    return Triples(stored.predicates, stored.nouns, stored.lexicon, _Parses(stored.images, path))


def _document(path: Path) -> object:
    """With each parse as the bytes of its JSON."""

    def compact(pairs: list[tuple[str, Any]]) -> object:
        fields = dict(pairs)
        is_parse = isinstance(fields.get("tags"), str) and isinstance(fields.get("triples"), list)
        return canonical(fields) if is_parse else fields

    if not path.exists():
        raise InputError(f"{path} does not exist. Make it with `capt parse-triples`.")
    return parse_json(read_text(path), path, compact)


def _as_json(parses: list[Any]) -> bytes:
    return b"[%b]" % b",".join(each if isinstance(each, bytes) else canonical(each) for each in parses)
