"""Captions as a model's decoder left them: in subword pieces, after the prompt, among special tokens.

The metrics would count all that as wrong words. `<unk>` is a wrong word, and stays.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

_END = re.compile(
    r"</s>|<(?:eos|eoc|end|stop|end_of_\w+)>|\[(?:sep|eos|end)\]|\bendseq\b"
    r"|<[|｜](?:end\w*|end[▁ ]of[▁ ]\w+|im_end|eot_id|eos)[|｜]>",
    re.IGNORECASE,
)
_SPECIAL = re.compile(
    rf"{_END.pattern}|</?(?:s|pad|bos|sos|go|start|null|blank|cls|sep|image|img|global-img)>"
    r"|<(?:start_of_\w+|extra_id_\d+|loc_?\d+|row_\d+_col_\d+|(?:fake_token_around_|image_)\w+)>"
    r"|\[(?:cls|pad|bos|sos|start|dec|enc)\]|\bstartseq\b|<[|｜](?!unk)[\w▁ ]{1,40}[|｜]>",
    re.IGNORECASE,
)
_ALSO_A_WORD = re.compile(r".(?:start|end|stop|go|null|blank|image|dec|sep).", re.IGNORECASE)
_TAG = re.compile(r"<(?!unk)[\w/-]{1,40}>", re.IGNORECASE)
_APART = re.compile(r"\w[\u0300-\u036f]+")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_JOINS = re.compile(r"(?<=\w) ?##(?=\w)|(?<=\S)@@(?: |$)| ?￭ ?")  # WordPiece, subword-nmt and OpenNMT

_REQUEST = re.compile(r"\W*(?:(?:user|human|system|instruction)\s?:|(?:user|system)\n)", re.IGNORECASE)
_NEXT_TURN = re.compile(r"\n[# ]{0,4}(?:user|human|question) ?[:\n]|\bUSER:", re.IGNORECASE)
_REPLY_TOKEN = re.compile(
    r"\[/INST\]|<[|｜]assistant[|｜]>:?"
    r"|(?:<\|(?:im_start|start_header_id)\|>|<start_of_turn>) ?(?:assistant|model)",
    re.IGNORECASE,
)
_REPLY_ROLE = re.compile(r"assistant ?:|(?<![^\n>.?!])(?:assistant|model) ?\n", re.IGNORECASE)
_REPLY_LABEL = re.compile(r"\b(?:answer|response|caption) ?:", re.IGNORECASE)
_HEADING = re.compile(r".{6,}\n|[^:]{0,200}(?:image|picture|photo|descri)[^:]{0,200}:", re.IGNORECASE)
_INSTRUCTION = re.compile(
    r"\s*(?:describe|caption|write|generate|provide|give|say|tell|explain|summari[sz]e|please|briefly)\b"
    r"|[^.\n]*\?",
    re.IGNORECASE,
)

# GPT-2's byte-level pieces show each unprintable byte as a letter from U+0100 on: a space is Ġ.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + n): byte for n, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE}))
}


class Unclear(Exception):
    """Why the captions cannot be told from what surrounds them."""


class Cleaned(NamedTuple):
    captions: list[str]
    removed: list[str]
    """In words."""


def plain_results(captions: Sequence[str], references: Sequence[str]) -> Cleaned:
    """One system's captions. The references tell a mark from a letter or a word of their language."""
    known, texts, removed = _References(references), list(captions), []
    steps: list[Callable[[list[str], _References], tuple[list[str], str]]]
    steps = [_uncoloured, _from_pieces, _joined, _replies, _without_tokens, _without_instruction]
    for step in steps:
        after, what = step(texts, known)
        removed += [what] * (after != texts)
        texts = after
    return Cleaned(texts, removed)


def plain_references(captions: Sequence[str]) -> Cleaned:
    """For references that were made ready for training. Marks in under a twentieth of them are their text."""
    texts = [_COLOUR.sub("", text) for text in captions]
    removed = ["a terminal's colour codes"] * (texts != list(captions))
    for pattern, space, what in [(_JOINS, "", "the subword mark"), (_SPECIAL, " ", "special tokens such as")]:
        sample = texts[:: len(texts) // 2000 + 1]
        if (marks := list(filter(None, map(pattern.search, sample)))) and 20 * len(marks) >= len(sample):
            texts = [pattern.sub(space, text).strip() for text in texts]
            removed.append(f"{what} {marks[0][0].strip()}")
    return Cleaned(texts, removed)


class _References:
    def __init__(self, captions: Sequence[str]) -> None:
        self._captions = captions

    @cached_property
    def _text(self) -> str:
        return "\n".join(self._captions).lower()

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"\w+", self._text))

    def have(self, text: str) -> bool:
        return text.lower() in self._text

    def letters_known(self, texts: Sequence[str]) -> int:
        words = re.findall(r"\w+", " ".join(texts).lower())
        return sum(len(word) for word in words if word in self._words)


def _most(texts: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(map(bool, map(test, texts))) > sum(bool(text.strip()) for text in texts)


def composed(text: str) -> str:
    """A letter and an accent apart, as a Mac may save them, become the accented letter."""
    return text if text.isascii() else _APART.sub(lambda found: unicodedata.normalize("NFC", found[0]), text)


def _uncoloured(texts: list[str], known: _References) -> tuple[list[str], str]:
    return [_COLOUR.sub("", text) for text in texts], "a terminal's colour codes"


def _from_pieces(texts: list[str], known: _References) -> tuple[list[str], str]:
    """Where a mark stands for the space between words, any other space is one between pieces."""
    whole = "\n".join(texts)
    for mark in [mark for mark in ("Ġ", "▁", "</w>", "ġ") if mark in whole]:
        # Ġ is also a letter of Maltese, and ▁ a part of some special tokens.
        counts = [_SPECIAL.sub(" ", text).count(mark) for text in texts]
        if mark in "Ġġ" and known.have(mark) and not re.search("[a-z]Ġ", whole):
            continue
        everywhere = 2 * sum(map(bool, counts)) > len(texts) and (max(counts) > 1 or mark not in "Ġġ")
        pieces = [text for text, count in zip(texts, counts, strict=True) if everywhere or count > 1]
        if not (words := {text: _words_of(text, mark) for text in pieces}):
            continue
        spaced = known.letters_known([text.replace(mark, " ") for text in words])
        if known.letters_known(list(words.values())) < 0.7 * spaced:
            if not everywhere:  # as in a Maltese name
                continue
            raise Unclear(f"they have both the subword mark {mark} and spaces between words")
        return [words.get(text, text) for text in texts], f"the subword mark {mark}"
    if "Ċ" in whole and not known.have("Ċ"):
        return [re.sub("Ċ(?![a-zħżġ]{2})", "\n", text) for text in texts], "the subword mark Ċ"
    return texts, ""


def _words_of(pieces: str, mark: str) -> str:
    text = pieces.replace(" ", "")
    if mark == "▁":  # SentencePiece spells what it has no piece for in bytes.
        text = re.sub(r"(?:<0x[0-9A-F]{2}>)+", lambda run: _from_hex(run[0]), text)
    elif mark != "ġ":
        with suppress(KeyError, UnicodeDecodeError):
            text = bytes(_BYTES[letter] for letter in text).decode()
            return text.replace("</w>", " ").strip(" ")
    return re.sub("[Ċċ]" if mark in "Ġġ" else "\n", "\n", text.replace(mark, " ")).strip(" ")


def _from_hex(run: str) -> str:
    return bytes.fromhex(run.replace("<0x", "").replace(">", "")).decode(errors="replace")


def _joined(texts: list[str], known: _References) -> tuple[list[str], str]:
    likely = (text for text in texts if any(mark in text for mark in "#@￭"))
    marked = {text: found for text in likely if (found := _JOINS.search(text))}
    if not marked:
        return texts, ""
    mark = next(iter(marked.values()))[0].strip()
    return [_JOINS.sub("", text) if text in marked else text for text in texts], f"the subword mark {mark}"


def _replies(texts: list[str], known: _References) -> tuple[list[str], str]:
    """What follows the mark that hands a chat to the model."""
    for pattern in (_REPLY_TOKEN, _REPLY_ROLE, _REPLY_LABEL):
        if not (marked := {text: found for text in texts if (found := pattern.search(text))}):
            continue
        mark, shared = next(iter(marked.values()))[0].strip(), len(_shared_start(list(marked)))
        usual = _most(texts, marked.get) and not known.have(mark)
        replies = {
            text: _reply(text, pattern, shared)
            for text, found in marked.items()
            if pattern is _REPLY_TOKEN
            or _REQUEST.match(_SPECIAL.sub("", text))
            or (usual and (_stands_apart(found) or (len(marked) > 2 and found.end() <= shared)))
        }
        if replies:
            return [replies.get(text, text) for text in texts], f"the echoed prompt, up to `{mark}`"
    return texts, ""


def _stands_apart(found: re.Match[str]) -> bool:
    """Unlike the word in "a shop assistant: she smiles"."""
    before = found.string[: found.start()].rstrip(" ")
    return not before[-1:].isalnum() or found[0][0].isupper()


def _reply(text: str, pattern: re.Pattern[str], shared: int) -> str:
    """Turns within the `shared` characters, which all captions begin with, are the prompt's examples."""
    ends = [found.end() for found in pattern.finditer(text)]
    reply = text[max((end for end in ends if end <= shared), default=ends[0]) :]
    if pattern.search(reply) or _NEXT_TURN.search(reply):
        raise Unclear(f"one holds the prompt and several turns of a chat: {text[-80:]!r}")
    return reply.rpartition("</think>")[2].strip()


def _without_tokens(texts: list[str], known: _References) -> tuple[list[str], str]:
    """A tag that every caption has, and no reference, is a special token too."""
    tags = [re.escape(tag) for tag in {*_TAG.findall(texts[0])[:10]} if _is_everywhere(tag, texts, known)]
    special = re.compile("|".join([_SPECIAL.pattern, *tags]), re.IGNORECASE)
    marked = {text: found for text in texts if _may_have_token(text) and (found := special.search(text))}
    if not _most(texts, marked.get):  # A keyboard may have an [END] key.
        marked = {text: found for text, found in marked.items() if not _is_word(found)}
    if not marked:
        return texts, ""
    # What a decoder writes after the end token is no part of the caption.
    parts = {}
    for text in marked:
        pieces = _END.split(text.rpartition("</think>")[2])
        parts[text] = [part for piece in pieces if (part := special.sub(" ", piece).strip())]
    first = {tuple(each[:1]) for each in parts.values()}
    if len(first) == 1 < len(parts) and all(each[1:] for each in parts.values()):
        raise Unclear(f"all begin with {first.pop()[0][:60]!r} and an end token, which may be a prompt")
    token = next(iter(marked.values()))[0]
    cleaned = ["".join(parts[text][:1]) if text in parts else text for text in texts]
    return cleaned, f"special tokens such as {token}"


def _is_word(found: re.Match[str]) -> bool:
    inside = found.start() and found.string[found.end() :].strip()[:1] not in "<["
    return bool(inside and _ALSO_A_WORD.fullmatch(found[0]))


def _may_have_token(text: str) -> bool:
    return "<" in text or "[" in text or "seq" in text.lower()


def _is_everywhere(tag: str, texts: Sequence[str], known: _References) -> bool:
    return len(texts) > 1 and all(tag in text for text in texts) and not known.have(tag)


def _without_instruction(texts: list[str], known: _References) -> tuple[list[str], str]:
    """A request that all captions begin with, from a model that marks no turns."""
    distinct = [text for text in set(texts) if text]
    shared = _shared_start(distinct) if len(distinct) > 1 else ""
    if not _INSTRUCTION.match(shared) or len(shared.split()) < 2:
        if len(distinct) > 2 and (heading := _HEADING.match(shared)) and not known.have(heading[0].strip()):
            raise Unclear(f"all begin with {heading[0][:80]!r}, which may be a prompt")
        return texts, ""
    if known.have(shared.strip()):
        return texts, ""
    ends = [shared.rindex("\n") + 1] if "\n" in shared else [m.end() for m in re.finditer(r"[.?!:] ", shared)]
    if len(ends) != 1:
        raise Unclear(f"all begin with {shared[:80]!r}, which looks like a prompt with no clear end")
    return [text[ends[0] :] for text in texts], f"the echoed prompt `{shared[: ends[0]].strip()[:80]}`"


def _shared_start(texts: Sequence[str]) -> str:
    first = min(texts)
    return first[: len(list(takewhile(bool, map(str.__eq__, first, max(texts)))))]
