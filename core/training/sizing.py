"""What a captioner's vocabulary and length are, where they are left to the training captions."""

from collections.abc import Sequence

USUAL_LIMIT, LIMIT = 100, 300
"""In words: for any set, and for one of long captions."""


def min_count_for(captions: int) -> int:
    """Five, as in the papers. In a small set that would leave only the words that every caption has."""
    return min(1 + captions // 500, 5)


def max_length_for(lengths: Sequence[int]) -> int:
    """That of the longest caption, up to a limit which a stray page of text does not raise.

    A search may take a step for each word that it is allowed, whatever most captions are like.
    """
    ordered = sorted(lengths)
    usual = max(ordered[: len(ordered) * 99 // 100], default=ordered[0])
    return min(ordered[-1], max(2 * usual, USUAL_LIMIT), LIMIT)
