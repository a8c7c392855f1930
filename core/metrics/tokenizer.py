"""Penn Treebank tokenisation."""

import re

_TOKEN = re.compile(r"n't\b|'(?:s|re|ve|ll|d|m)\b|\w+(?=n't\b)|\w+(?:[-/]\w+|[.,:]\d+)*")


def tokenize(caption: str) -> str:
    return " ".join(_TOKEN.findall(caption.lower()))
