"""What Stanford's PTBTokenizer 3.4.1 takes for a token, as patterns over a caption's shape.

At each place the longest match wins, and the earlier rule on a tie. What must follow a token counts towards
that length. The tests hold these rules to the Java tokenizer's output.
"""

# ruff: noqa: SIM905

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from .characters import ACCENT, DIGIT, HYPHEN, LETTER, LOWERED, QUOTE, RAISED, SYMBOL

# Abbreviations keep their full stop. Those that can end a sentence keep it even before a letter.
_CLOSING = """
    al ala apr ariz assn aug bancorp bhd bldg blvd bros calif co colo conn corp cos ct dak dec ed.d esq est
    etc ext feb fla fri ga inc ind intl jan jr jul jun kan kans ky ltd mar md mich minn mo mon mont neb nev
    nov oct okla penn ph.d plc rd rt sep sept seq sq sr sys tel tenn thu thurs tue tues univ va vt wed wis
    wisc wyo
""".split()
_CLOSING_IF_CAPITAL = "Ark Az Del Ill La Mass Miss Ore Pa Tex Wash".split()
_OPENING = """
    adj adm adv alex assoc asst atty attys ave brig capt cf cie cmdr col comdr cpl dept det dr drs elec ens ft
    gen gov govs hon insp invt jos lieut lt maj messrs mlle mme mr mrs ms msgr mt natl pfc ph pres prof profs
    pvt rep reps rev sen sens sfc sgt spc st ste supt supts treas vs wm
""".split()
_BEFORE_NUMBERS = "art ca fig figs no nos op pp prop".split()
_COMPANIES = "mfg mtg pte ptes pty ptys ppte pptes ppty pptys".split()
_SENTENCE_STARTS = """
    A About According Additionally After An As At But Earlier He Her Here However If In It Last Many More Mr.
    Ms. Now Once One Other Our She Since So Some Such That The Their Then There These They This We What When
    While Yet You
""".split()

ABBREVIATIONS = frozenset(
    word.lower() for word in _CLOSING + _CLOSING_IF_CAPITAL + _OPENING + _BEFORE_NUMBERS + _COMPANIES
)
TWO_WORDS = {"cannot": "can not", "gimme": "gim me", "gonna": "gon na", "gotta": "got ta", "lemme": "lem me",
             "wanna": "wan na"}  # fmt: skip

_SPELLINGS = str.maketrans(
    {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-", "…": "...",
     "¢": "cents", "£": "#", "¼": "1/4", "½": "1/2", "¾": "3/4", "⅓": "1/3", "⅔": "2/3"}
    | dict.fromkeys("\x80¤₠€", "$")
    | dict.fromkeys("\x96\x97–—―", "--")
)  # fmt: skip
_QUOTES = str.maketrans(
    dict.fromkeys("\x91‘‛‹", "`")
    | dict.fromkeys("\x92’›", "'")
    | dict.fromkeys("\x93“«", "``")
    | dict.fromkeys("\x94”»", "''")
)


def _symbol(token: str) -> str:
    return token.translate(_SPELLINGS)


def _quoted(token: str) -> str:
    return token.replace("&apos;", "'").translate(_QUOTES)


def _unbroken(token: str) -> str:
    return token.replace(" ", "\xa0")


def _bracketed(token: str) -> str:
    return _unbroken(token).replace("(", "-lrb-").replace(")", "-rrb-")


def _unhyphenated(token: str) -> str:
    return token.replace("\xad", "") or "-"


def _ampersands(token: str) -> str:
    return re.sub("(?i)&amp;", "&", token)


def _nothing(token: str) -> str:
    return ""


@dataclass(frozen=True)
class Rule:
    """Group 1 of the pattern is the token, and the rest is what must follow it."""

    pattern: re.Pattern[str]
    spell: Callable[[str], str]


def _rule(token: str, spell: Callable[[str], str] = str, *, before: str = "") -> Rule:
    return Rule(re.compile(f"({token})(?:{before})", re.ASCII | re.DOTALL), spell)


def _any_case(words: list[str]) -> str:
    return f"(?i:{'|'.join(map(re.escape, words))})"


def _capitalised(words: list[str]) -> str:
    return f"(?:{'|'.join(f'{word[0]}(?i:{re.escape(word[1:])})' for word in words)})"


_SPACE = "[ \xa0]"
_PAUSE = "[,;:、]"
_LETTER = f"[A-Za-z{LETTER}]"
_DIGIT = f"[0-9{DIGIT}]"
_ALNUM = f"[A-Za-z{LETTER}0-9{DIGIT}]"
_WORD_LETTER = f"(?:[A-Za-z{LETTER}{ACCENT}\xad]|&[aeiouAEIOU](?i:acute|grave|uml);)"
_WORD_PART = f"{_WORD_LETTER}(?:{_WORD_LETTER}|{_DIGIT})*"
_WORD = f"{_WORD_PART}(?:[.!?]{_WORD_PART})*"
_APOSTROPHE = "(?:['’]|(?i:&apos;))"
_ANY_APOSTROPHE = "(?:['’`‘]|(?i:&apos;))"
_CLITIC = f"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NOT = f"[nN]{_ANY_APOSTROPHE}[tT]"
_INITIALS = r"[A-Za-z](?:\.[A-Za-z])+"
_ELIDED = f"(?:[dDoOlL]{_ANY_APOSTROPHE}{_ALNUM})?{_ALNUM}+"
_COMPOUND = f"{_ELIDED}(?:[-_{HYPHEN}]{_ELIDED})*"
_DOTTED_COMPOUND = rf"[A-Za-z0-9][A-Za-z0-9.,\xad]*(?:-(?:{_INITIALS}\.|[A-Za-z0-9\xad]+))+"
_SLASHED_PART = "[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_FIRM = "[A-Z]+(?:(?:(?i:&amp;)|[+&])[A-Z]+)+"
_NAME = "[A-Za-z][A-Za-z0-9_:.-]*"
_ATTRIBUTE = f"""{_NAME}(?: *= *(?:'[^']*'|"[^"]*"))?"""
_TAG = f"<(?:[!?][A-Za-z-][^>]*|{_NAME}(?: +{_ATTRIBUTE})* */?|/{_NAME}) *>"
_PATH = r'[^ "<>|()]+[^ "<>|.!?(){},-]'
_EXTENSIONS = """
    bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3 pdf php pl png ppt ps
    py sql tar txt wav x xml zip
""".split()


def _contractions() -> list[Rule]:
    apostrophe, inner = _APOSTROPHE, _ANY_APOSTROPHE
    return [
        _rule(_any_case(list(TWO_WORDS)), lambda token: TWO_WORDS[token.lower()]),
        _rule("'[tT]", before="(?i:is|was)"),
        _rule(_WORD, _unhyphenated, before=_CLITIC),
        _rule("[A-Za-z\xad]*[A-MO-Za-mo-z]\xad*", _unhyphenated, before=_NOT),
        _rule(_WORD, _unhyphenated),
        _rule(f"{apostrophe}(?i:n{apostrophe}?|em|[2-9]0s|till?|cause)"),
        _rule(f"(?i:[ldj]|dunkin|somethin|ol){apostrophe}"),
        _rule(f"[A-HJ-XZn]{inner}{_LETTER}{{2,}}"),
        _rule(f"{_LETTER}+[aeiouyAEIOUY]{inner}[aeiouA-Z]{_LETTER}*"),
        _rule(rf"(?i:cont'd\.?|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l|o{inner}o)"),
        _rule(f"[yY]{apostrophe}", before=_LETTER),
    ]


def _addresses() -> list[Rule]:
    return [
        _rule(_TAG, _unbroken),
        _rule(r'(?i:https?)://[^ "<>|(){}]+[^ "<>|.!?(){},-]'),
        _rule(rf'(?i:www)\.(?:[^ "<>|.!?(){{}},]+\.)+[a-zA-Z]{{2,4}}(?:/{_PATH})?'),
        _rule(rf"""(?:[^ "`'<>|.!?(){{}},-_$]+\.)+(?i:com|net|org|edu)(?:/{_PATH})?"""),
        _rule(r'(?:<|(?i:&lt;))?[a-zA-Z0-9][^ "<>|()\xa0{}]*@(?:[^ "<>|(){}.\xa0]+\.)*[^ "<>|(){}.\xa0]+>?'),
        _rule(f"@[a-zA-Z_][a-zA-Z_0-9]*|#{_WORD_LETTER}+"),
    ]


def _numbers() -> list[Rule]:
    digit, gap = _DIGIT, "[- \xa0]"
    return [
        _rule(f"{digit}{{1,2}}[-/]{digit}{{1,2}}[-/]{digit}{{2,4}}"),
        _rule(f"[-+]?(?:{digit}*(?:[.:,\xad]{digit}+)+|{digit}+)", _unhyphenated),
        _rule(f"{RAISED}+|{LOWERED}+"),
        _rule(rf"(?:{digit}{{1,4}}{gap})?{digit}{{1,4}}(?:\\?/|⁄){digit}{{1,4}}", _unbroken),
        _rule(f"{_APOSTROPHE}[0-9][0-9]", before=_SPACE),
        _rule(r"[A-Z]*\$"),
        _rule(
            rf"(?:\(\d{{2,3}}\){_SPACE}?|\+{{0,2}}(?:\d{{2,4}}{gap})?\d{{2,4}}{gap})\d{{3,4}}{gap}?\d{{3,5}}",
            _bracketed,
        ),
        _rule(r"(?:\+{0,2}\d{2,4}\.)?\d{2,4}\.\d{3,4}\.\d{3,5}"),
    ]


def _abbreviations() -> list[Rule]:
    closing = rf"(?:{_any_case(_CLOSING)}|{_capitalised(_CLOSING_IF_CAPITAL)}|(?i:pp?t)[ye][sS]?)\."
    new_sentence = f"{_SPACE}+(?:{_capitalised(_SENTENCE_STARTS)}|{_TAG}){_SPACE}"
    file_name = rf"(?:{_WORD_LETTER}|{_DIGIT})+(?:\.(?:{_WORD_LETTER}|{_DIGIT})+)*\.{_any_case(_EXTENSIONS)}"
    return [
        _rule(rf"{_any_case(_BEFORE_NUMBERS)}\.", before=f"{_SPACE}?{_DIGIT}"),
        _rule("[A-Za-z]", before=rf"\.{new_sentence}"),
        _rule(closing, before=".."),
        _rule(rf"(?:{_any_case(_OPENING)}|[mM][ft][gG]|{_INITIALS}|[A-Za-z])\."),
        _rule(_INITIALS, before=_SPACE),
        _rule(file_name, before=f"{_SPACE}|[.?!,]"),
        _rule(rf"{_WORD}\.", _unhyphenated, before=_PAUSE),
        _rule(rf"{_DOTTED_COMPOUND}\.", _unhyphenated, before=_PAUSE),
        _rule(rf"{_COMPOUND}\.", before=_PAUSE),
        _rule(rf"{_FIRM}\.", _ampersands, before=_PAUSE),
    ]


def _compounds() -> list[Rule]:
    return [
        _rule(r"(?i:c\+\+|[cf]#|-[lr][rcs]b-|c\.d\.s|pro-|anti-)"),
        _rule(f"(?i:s&(?:amp;)?(?:p-500|ls)|cap{_APOSTROPHE}n|c{_APOSTROPHE}est)", _ampersands),
        _rule(_DOTTED_COMPOUND, _unhyphenated),
        _rule(_COMPOUND),
        _rule(rf"{_SLASHED_PART}(?:\\?/{_SLASHED_PART}){{1,2}}"),
        _rule(_FIRM, _ampersands),
    ]


def _punctuation() -> list[Rule]:
    eye = r"[-^x=~<>']"
    return [
        _rule(_CLITIC, _quoted, before="[^A-Za-z]"),
        _rule(_NOT, _quoted, before="[^A-Za-z]"),
        _rule("(?i:&(?:md|mdash|ndash|quot|nbsp);)", _nothing),
        _rule("(?i:&(?:amp|lt|gt);)", lambda token: {"a": "&", "l": "<", "g": ">"}[token[1].lower()]),
        _rule(r"(?i:&(?:ht|tl|ur|lr|qc|ql|qr|odq|cdq|#\d+);)"),
        _rule(r"[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]]", _bracketed, before="[^A-Za-z0-9]"),
        _rule(rf"{eye}_{eye}|\({eye}[_.]?{eye}\)|\([\^x=~<>']-[\^x=~<>'`]\)", _bracketed),
        _rule("-+", lambda token: token if len(token) > 4 else ""),
        _rule(rf"\.{{3,5}}|(?:\.{_SPACE}){{2,4}}\.|\"", _nothing),
        _rule(r"@+|#+|_+|\*+|(?:\\\*){1,3}|[?!]+|<<|>>"),
        _rule("'", _nothing, before="[A-Za-z][^ \xa0]"),
        _rule(_CLITIC, _quoted),
        _rule(_NOT, _quoted),
        _rule(f"''|[`’‘{QUOTE}]{{1,2}}|{_APOSTROPHE}", _quoted),
        _rule(f"[!-~⁄、{SYMBOL}]", _symbol),
    ]


@cache
def rules() -> list[Rule]:
    return _contractions() + _addresses() + _numbers() + _abbreviations() + _compounds() + _punctuation()
