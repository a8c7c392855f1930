"""Triples from free text: stanza's tags and dependencies, repaired, then read by rules."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError, first_line
from ..prefetch import batched
from .lexicon import Lexicon
from .relations import read_tree
from .repair import repaired
from .stanza_models import PROCESSORS, loadable_folder, model_files, model_folder, unusable
from .triples import Parse, Tree, Word
from .words import tokens

_BATCH = 2000
_LONGEST_PIECE = 100
"""In tokens. The parser's memory grows with the square of a sentence's length."""

Piece = tuple[str, ...]


class StanzaParser:
    def __init__(self, lexicon: Lexicon, model_dir: Path | None, package: str, device: str) -> None:
        self.lexicon = lexicon
        self._pipeline = _load_pipeline(model_folder(model_dir), package, device)

    def parse(self, captions: Sequence[str]) -> list[Parse]:
        cut = [list(_pieces(tokens(caption))) for caption in captions]
        distinct = sorted({piece for pieces in cut for piece in pieces}, key=lambda each: (len(each), each))
        parses: dict[Piece, Parse] = {}
        for batch in batched(distinct, _BATCH):
            for piece, tree in zip(batch, self._trees(batch), strict=True):
                parses[piece] = read_tree(repaired(tree, self.lexicon), self.lexicon)
        return [_joined([parses[piece] for piece in pieces]) for pieces in cut]

    def _trees(self, batch: Sequence[Piece]) -> Iterator[Tree]:
        document = self._pipeline([list(piece) for piece in batch])
        for piece, sentence in zip(batch, document.sentences, strict=True):
            yield [
                Word(text, word.lemma or text, word.xpos or "NN", word.head - 1 if word.head else None)
                for text, word in zip(piece, sentence.words, strict=True)
            ]


def _load_pipeline(folder: Path, package: str, device: str) -> Any:
    model_files(folder, package)  # Fails before the slow import.
    import stanza

    try:
        with loadable_folder(folder, package) as loadable:
            return stanza.Pipeline(
                "en",
                dir=str(loadable),
                package=package,
                processors=",".join(("tokenize", *PROCESSORS)),
                tokenize_pretokenized=True,
                download_method=None,
                device=device,
                logging_level="CRITICAL",
            )
    except (InputError, MemoryError):
        raise
    except Exception as error:  # A damaged checkpoint can raise nearly anything.
        raise unusable(folder, f"loading it on {device}: {first_line(error)}") from error


def _pieces(texts: list[str]) -> Iterator[Piece]:
    """A caption whole, or a very long one in parts that end at a full stop where they can."""
    start = 0
    while start < len(texts):
        piece = texts[start : start + _LONGEST_PIECE]
        if start + len(piece) < len(texts) and "." in piece:
            piece = piece[: len(piece) - piece[::-1].index(".")]
        yield tuple(piece)
        start += len(piece)


def _joined(parts: list[Parse]) -> Parse:
    return Parse(
        triples=list(dict.fromkeys(triple for part in parts for triple in part.triples)),
        nouns=list(dict.fromkeys(noun for part in parts for noun in part.nouns)),
        tags=[tag for part in parts for tag in part.tags],
    )
