"""From findings to the sentence that asserts just those."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from ...charts.amounts import Amount
from ...charts.chart import EACH, TOTAL, Claim
from ...charts.wording import Form
from .claims import Finding, Sentence

ENOUGH = 2
"""With fewer claims, a caption is partial."""
_SLOT = re.compile(r"\{\w+\}")


def say(forms: Iterable[Form], findings: Sequence[Finding]) -> list[Sentence]:
    """In the first form that states the most of their numbers. Nothing, if no form fits."""
    relations = [finding.claim.relation for finding in findings]
    alike = (form for form in forms if [pattern.relation for pattern in form.claims] == relations)
    fitting = [sentence for form in alike if (sentence := _filled(form, findings))]
    return [max(fitting, key=_numbers_in)] if fitting else []


def minor(sentences: Iterable[Sentence]) -> list[Sentence]:
    return [sentence._replace(minor=True) for sentence in sentences]


def claims_in(sentences: Iterable[Sentence]) -> set[Claim]:
    """Each once, whichever way round a comparison is put."""
    claims = (finding.claim for sentence in sentences for finding in sentence.findings)
    return {
        Claim("less", c.object or "", c.subject, c.series) if c.relation == "greater" else c for c in claims
    }


def made_up(told: list[Sentence], spare: Iterable[Sentence]) -> list[Sentence]:
    """With as many spare sentences as it takes for the main ones to make enough claims."""
    main, rest = [each for each in told if not each.minor], [each for each in told if each.minor]
    unused = chain(rest, spare)
    while len(claims_in(main)) < ENOUGH and (sentence := next(unused, None)):
        main += [sentence._replace(minor=False)] if claims_in([sentence]) - claims_in(main) else []
    return [*main, *rest]


def as_label(text: str) -> str:
    """In quotation marks, if it would be taken for a part of the sentence round it."""
    words = text.split()
    is_a_phrase = ", " in text or (len(words) > 2 and any(word.islower() for word in words))
    return f"“{text}”" if is_a_phrase and not set(text) & set("“”") else text


def ended(text: str) -> str:
    """The full stop of "U.S." is also the sentence's."""
    return re.sub(r"(?<=\w\.)\.$", "", text)


def _filled(form: Form, findings: Sequence[Finding]) -> Sentence | None:
    slots, words, stated = set(_SLOT.findall(form.template)), dict[str, str](), []
    for pattern, finding in zip(form.claims, findings, strict=True):
        amounts: list[Amount | None] = [
            amount if slot in slots else None for slot, amount in zip(pattern[4:], finding[2:], strict=True)
        ]
        texts = [*finding.claim[1:], *(amount and amount.text for amount in amounts)]
        for part, text in zip(pattern[1:], texts, strict=True):
            if part is None or part not in slots:
                if text != (None if _SLOT.fullmatch(part or "") else part):
                    return None
            elif not text or text in (TOTAL, EACH) or words.setdefault(part, text) != text:
                return None
        stated.append(Finding(finding.claim, finding.confidence, *amounts))
    words = {slot: text if "value" in slot else as_label(text) for slot, text in words.items()}
    template = form.template[0].upper() + form.template[1:]
    return Sentence(ended(_SLOT.sub(lambda slot: words[slot[0]], template)), tuple(stated))


def _numbers_in(sentence: Sentence) -> int:
    return sum(amount is not None for finding in sentence.findings for amount in finding[2:])
