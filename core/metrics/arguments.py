"""Checks what Python callers pass. A dictionary or a string would pass for a list, and be scored as one."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ..errors import InputError, listing

Captions = Sequence[str] | Mapping[Any, str | Sequence[str]]
"""A caption for each image, in order or by the image's id."""
Images = Sequence[Sequence[str]] | Mapping[Any, Sequence[str]]
"""The captions of each image, in order or by the image's id."""


def as_list(value: Any, name: str, of: str) -> list[Any]:
    """From a list, a tuple, an array or a generator."""
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping | set | frozenset):
        raise InputError(f"`{name}` must be a list of {of}, and not of type {type(value).__name__}.")
    return list(value)


def as_captions(value: Any, name: str = "captions", *, ordered: bool = True) -> list[str]:
    """Where their order does not matter, they may be a set."""
    if isinstance(value, set | frozenset) and not ordered:
        value = list(value)
    captions = as_list(value, name, "captions")
    for caption in captions:
        if not isinstance(caption, str):
            raise InputError(f"Each caption in `{name}` must be a string, and one is {caption!r:.60}.")
    return captions


def as_images(images: Images, name: str, least: int = 1) -> list[list[str]]:
    given = list(images.values()) if isinstance(images, Mapping) else as_list(images, name, "lists")
    rows = [as_captions(texts, f"{name}[…]", ordered=False) for texts in given if not isinstance(texts, str)]
    if not rows or len(rows) < len(given) or min(map(len, rows)) < least:
        raise InputError(f"`{name}` must hold a list of one or more captions for each of one or more images.")
    return rows


def ids_of(images: Collection[Any], name: str) -> tuple[str, ...]:
    """A dictionary's keys as text, since 42 matches "42". A list has none."""
    ids = tuple(map(str, images)) if isinstance(images, Mapping) else ()
    if repeated := [id for id, times in Counter(ids).items() if times > 1]:
        raise InputError(f"`{name}` has these ids both as numbers and as text: {listing(repeated)}.")
    return ids


def in_order(captions: Captions, ids: Sequence[str]) -> list[str]:
    """A list as it is, or a dictionary's captions in the order of the references' `ids`."""
    if not isinstance(captions, Mapping):
        return as_captions(captions)
    if not ids:
        raise InputError(
            "The captions are a dictionary and the references a list, which has no ids to pair them by. "
            "Give the references as a dictionary too, or the captions as a list in their order."
        )
    given = dict(zip(ids_of(captions, "captions"), captions.values(), strict=True))
    if unknown := sorted(given.keys() - set(ids)):
        raise InputError(f"The references lack these ids of the captions: {listing(unknown)}.")
    if missing := [id for id in ids if id not in given]:
        raise InputError(f"These images have no caption: {listing(missing)}. Leave out their references.")
    return as_captions(_only(given[id]) for id in ids)


def _only(caption: str | Sequence[str]) -> object:
    """pycocoevalcap's dictionaries hold each caption in a list."""
    return caption[0] if isinstance(caption, list | tuple) and len(caption) == 1 else caption
