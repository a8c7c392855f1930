"""`--max-chars` for a model's captions. As of a chart's, only whole sentences are kept."""

import re
from dataclasses import replace

from ...artifacts.caption_rows import Row

_SENTENCE_END = re.compile(r"""[.!?]["'”’)]*(?=\s)|[。！？]""")


def fitted(row: Row, max_chars: int) -> Row:
    """Alternatives that are too long go, since their probabilities are those of the whole."""
    row = replace(row, alternatives=[each for each in row.alternatives if len(each.caption) <= max_chars])
    if row.caption is None or len(row.caption) <= max_chars:
        return row
    ends = [found.end() for found in _SENTENCE_END.finditer(row.caption) if found.end() <= max_chars]
    cut = replace(row, words=[], log_probability=None)
    if ends:
        return replace(cut, status="ok", caption=row.caption[: ends[-1]], reason=None)
    return replace(cut, status="partial", caption=None, reason=f"no sentence fits in {max_chars} characters")
