"""What is said of several panels: how many and of what kind, and then each by its title."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...charts import grammar
from ..table import Reading
from .alt_text import TOO_LITTLE, AltText, Passage, alt_text, as_told, within
from .claims import Finding, Sentence, text_of
from .lead import name_of
from .phrasing import ENOUGH
from .subject import adds_to, in_a_sentence, title_of
from .units import sure_text, unit_words, value_name

_SHORT = 320
_LONGEST_OPENING = 190
"""With the titles of the panels."""


class FigureText(NamedTuple):
    whole: AltText
    claimed: list[list[Finding]]
    """For each panel, what the figure's caption asserts of it."""


def figure_text(readings: Sequence[Reading], max_chars: int | None) -> FigureText:
    readings, texts = list(map(as_told, readings)), list(map(alt_text, readings))
    counted, about = _opening(readings, ""), _about(readings)
    opening, points = (
        _opening(readings, about),
        _main_points(readings, texts, _SHORT - len(about) - len(counted)),
    )
    titles = [f"“{title}”" for title in map(title_of, readings) if title and (max_chars or _SHORT) >= _SHORT]
    openings = [opening, counted]
    if (
        len({number for number, _ in points}) < len(titles)
        and len("".join([opening, *titles])) <= _LONGEST_OPENING
    ):
        listed = f"{':' if len(titles) == len(readings) else ', among them'} {grammar.in_words(titles)}"
        openings.insert(0, _opening(readings, about + listed))
        unnamed = (
            [replace(each, title=None) for each in readings] if len(titles) == len(readings) else readings
        )
        points = _main_points(unnamed, texts, _SHORT - len(openings[0]))
    caption = within(openings, [sentence for _, sentence in points], max_chars)
    claimed: list[list[Finding]] = [[] for _ in readings]
    for (number, _), sentence in zip(points, caption.sentences[1:], strict=False):
        claimed[number] += sentence.findings
    description = [Sentence(opening)]
    for number, text in enumerate(texts, 1):
        description += [Sentence(grammar.PANEL.format(count=number, name="")), *text.description.sentences]
    shortfall = None if sum(len(sentence.findings) for _, sentence in points) >= ENOUGH else TOO_LITTLE
    if not caption.sentences:
        shortfall = f"no sentence fits in {max_chars} characters"
    return FigureText(AltText(caption, Passage(description), shortfall), claimed)


def _opening(readings: Sequence[Reading], about: str) -> str:
    names = Counter(name_of(reading).lower() for reading in readings)
    if len(names) == 1:
        kinds = f"{'both' if len(readings) == 2 else 'all'} {next(iter(names))}s"
    else:
        kinds = grammar.in_words(
            [
                f"{n} {name}s" if n > 1 else f"{'an' if name[0] == 'a' else 'a'} {name}"
                for name, n in names.items()
            ]
        )
    return grammar.FIGURE.format(count=len(readings), about=f", {kinds}{about}")


def _about(readings: Sequence[Reading]) -> str:
    """What the panels share. Often only those at the rim name an axis."""
    title = next(filter(None, (sure_text(reading.figure_title) for reading in readings)), "")
    is_a_key = any(text_of(trace.name) == title for reading in readings for trace in reading.series)
    about = f", titled “{title}”" if title and not is_a_key else ""
    names = [name for name in map(value_name, readings) if name]
    if (
        len(set(names)) == 1
        and len(names) > 1
        and adds_to(names[0], title)
        and len({reading.type for reading in readings}) == 1
    ):
        about += f", showing {in_a_sentence(names[0])}"
    return about


def _main_points(
    readings: Sequence[Reading], texts: Sequence[AltText], room: int
) -> list[tuple[int, Sentence]]:
    """Each panel's first finding while there is room, and its others if the panels make too few claims."""
    found = [[sentence for sentence in text.caption.sentences if sentence.findings] for text in texts]
    each = 1 if sum(len(own[0].findings) for own in found if own) >= ENOUGH else ENOUGH
    points: list[tuple[int, Sentence]] = []
    for number, own in enumerate(found):
        said = Passage(own[:each])
        text = f"{grammar.PANEL.format(count=number + 1, name=_name(readings[number], readings))} {said.text}"
        if own:
            room -= len(text) + 1
            if room < 0 and sum(len(sentence.findings) for _, sentence in points) >= ENOUGH:
                break
            points.append((number, Sentence(text, tuple(said.findings))))
    return points


def _name(reading: Reading, readings: Sequence[Reading]) -> str:
    title, values = title_of(reading), value_name(reading)
    is_its_own = adds_to(values, title) and any(value_name(other) not in ("", values) for other in readings)
    names = [f"“{title}”" * bool(title), f"“{values}”" * bool(values and is_its_own)]
    units = unit_words(replace(reading, value_name=None) if is_its_own else reading)
    return "".join(f", {name}" for name in [*names, units] if name)
