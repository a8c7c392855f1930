"""`triples.json`: each caption's triples, nouns and word tags, and the vocabularies chosen from them."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from ..core.errors import InputError
from ..core.text.triples import Parse, Tag, Triple
from .storage.files import read_json, write_text
from .storage.record import Format, Provenance, Record, digest_of, validated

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
    images: dict[str, list[Parse]]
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
    images: dict[str, list[_StoredParse]]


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
    payload = {key: document.get(key) for key in Triples.__dataclass_fields__}
    return replace(record, digest=digest_of(payload))


def read_triples(path: Path) -> Triples:
    document = _document(path)
    Record.read(document, TRIPLES, path)
    stored = validated(_Stored, document, path)
    try:
        images = {id: _parses(parses) for id, parses in stored.images.items()}
    except KeyError as error:
        raise InputError(f"{path} has the tag {error}, and tags are o, p or -. Mend the file.") from None
    return Triples(stored.predicates, stored.nouns, stored.lexicon, images)


def _document(path: Path) -> dict[str, object]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Make it with `capt parse-triples`.")
    document: dict[str, object] = read_json(path)
    return document
