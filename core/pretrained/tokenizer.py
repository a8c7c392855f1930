"""A pretrained model's own tokenizer. It is loaded when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import regex

from ..text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from .chat import Chat

_WHOLE_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']*$")


@dataclass(frozen=True)
class PretrainedTokenizer(Tokenizer):
    """Case and punctuation stay. A caption is one line."""

    base: str
    max_length: int

    bos = 0
    """It stands for the prompt, whose last token is what predicts a caption's first."""
    headroom = 8
    """So that a caption which reaches the limit can be taken for cut."""

    @property
    def _chat(self) -> "Chat":
        from .chat import chat_of

        return chat_of(self.base)

    @property
    def eos(self) -> int:  # type: ignore[override]
        return self._chat.answer.eos

    @property
    def banned(self) -> Sequence[int]:  # type: ignore[override]
        return self._chat.banned

    @property
    def size(self) -> int:
        return int(self._chat.config.get_text_config().vocab_size)

    def ids(self, text: str) -> list[int]:
        return self._chat.encode(self._chat.answer.lead + " ".join(text.split()))

    def text(self, ids: Sequence[int]) -> str:
        return " ".join(self._chat.tokenizer.decode(list(ids), clean_up_tokenization_spaces=False).split())

    def extended(self, other: Self) -> Self:
        """The other is the same, but knows where the base is now."""
        return other

    def is_cut(self, ids: Sequence[int]) -> bool:
        return len(ids) >= self.max_length and not _WHOLE_SENTENCE.search(self.text(ids))
