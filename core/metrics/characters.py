"""The kinds of character that Stanford's tokenizer tells apart, found by giving it each one in turn.

The token rules run on a caption's *shape*, in which one character stands for each kind outside ASCII.
That keeps their patterns short, and quick to compile.
"""

import unicodedata
from functools import cache

LETTER, ACCENT, DIGIT, SYMBOL, UNKNOWN = "é", "\u0301", "٣", "§", "\0"
RAISED, LOWERED, QUOTE, HYPHEN = "²", "₂", "“", "\u2010"

_THEMSELVES = "\xa0\xad’‘⁄、"
_STAND_INS = {
    " ": "\t\n\r\v\f\x85\u2028\u2029\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
    "’": "\x92",
    "‘": "\x91‛",
    QUOTE: "\x93\x94“”‚„‟‹›«»",
    HYPHEN: "\u058a\u2010\u2011",
    RAISED: "⁰¹²³⁴⁵⁶⁷⁸⁹",
    LOWERED: "₀₁₂₃₄₅₆₇₈₉",
    SYMBOL: "\x80\x96\x97¡¢£¤¥¦§¨©¬®¯°±´¶·¸¼½¾¿×÷–—―…₠₤€",
}
# Code points in hexadecimal. Letters inside these ranges stay letters.
_RANGES = {
    SYMBOL: """
        37e 387 589 5be 5c0 5c3 5c6 5f3-5f4 600-603 606-60c 614 61b 61e-61f 66a 66d 6d4 700-70d 7f6-7f8
        964-965 e3f e4f 1fbd 2016-2017 2020-2023 2030-2038 203b 203e-2042 207a-207e 208a-208e 2100-214f
        2153-215e 2190-2bff 3002 3012 30fb ff01-ff65 ffe0-ffe1 ffe5-ffe6
    """,
    ACCENT: """
        2c2-379 384-385 3f6 483-487 55a-55f 591-5c7 615-61a 64b-65e 670 6d6-6fe 70f-74c 7a6-7b0 7eb-7f3
        900-903 93c-94e 951-955 962-963 981-983 9bc-9c4 9c7-9c8 9cb-9cd 9d7 9e2-9e3 a01-a03 a3c a3e-a4f
        a81-a83 abc-acf b82 bbe-bc2 bc6-bc8 bca-bcd c01-c03 c3e-c56 d3e-d44 d46-d48 e31-e3a e47-e4e eb1-ebc
        ec8-ecd
    """,
}


def _within(point: int, ranges: str) -> bool:
    bounds = (span.split("-") for span in ranges.split())
    return any(int(ends[0], 16) <= point <= int(ends[-1], 16) for ends in bounds)


@cache
def _kind(character: str) -> str:
    for stand_in, members in _STAND_INS.items():
        if character in members:
            return stand_in
    if character.isascii() or character in _THEMSELVES:
        return character
    if ord(character) > 0xFFFF:  # Java sees two halves of a pair, and knows neither: most emoji vanish.
        return UNKNOWN
    if character.isalpha():
        return LETTER
    if unicodedata.category(character) == "Nd":
        return DIGIT
    return next((kind for kind, ranges in _RANGES.items() if _within(ord(character), ranges)), UNKNOWN)


def shape(text: str) -> str:
    """The text with each character replaced by the one that stands for its kind."""
    return "".join(map(_kind, text))
