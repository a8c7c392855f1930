"""Makes up the labels of a chart: names in no order, or the even steps of an axis."""

from dataclasses import dataclass

from ...dice import Dice
from .words import DAYS, MONTHS, NAMES


@dataclass(frozen=True)
class LabelSet:
    name: str
    """Of their axis."""
    texts: list[str]
    stepped: bool
    """Evenly, so that a reader can count off those that are not printed."""


def names(count: int, dice: Dice, longest: int = 99, besides: str = "") -> LabelSet:
    lists = {name: [text for text in texts if len(text) <= longest] for name, texts in NAMES.items()}
    name = dice.one_of([name for name, texts in lists.items() if len(texts) >= count and name != besides])
    texts = dice.some_of(lists[name], count)
    return LabelSet(name, sorted(texts) if name == "Group" else texts, stepped=False)


def ranges(count: int, dice: Dice) -> LabelSet:
    first, step, dash = dice.one_of([0, 10, 15, 20]), dice.one_of([5, 10]), dice.one_of(["-", "–", " to "])
    *starts, last = range(first, first + step * count, step)
    texts = [*(f"{start}{dash}{start + step - 1}" for start in starts), f"{last}+"]
    return LabelSet(dice.one_of(["Age group", "Size class"]), texts, stepped=False)


def steps(count: int, dice: Dice) -> LabelSet:
    weights = {"years": 5, "seasons": 0.5, "months": 2, "quarters": 1.5, "numbers": 1.5, "days": count <= 7}
    last = dice.whole(2005, 2030)
    match dice.weighted(weights):
        case "years":
            step = dice.one_of([1, 1, 1, 1, 2, 5])
            return LabelSet("Year", [str(last - step * back) for back in reversed(range(count))], True)
        case "seasons":
            return LabelSet("Season", [f"{y}/{(y + 1) % 100:02}" for y in range(last - count, last)], True)
        case "months":
            return LabelSet("Month", _months(count, last - count // 12, dice), True)
        case "quarters":
            form = dice.one_of(["Q{q} {year}", "{year} Q{q}", "Q{q} '{yy:02}"]) if count > 4 else "Q{q}"
            dates = [(last - count // 4 + place // 4, place % 4 + 1) for place in range(count)]
            return LabelSet("Quarter", [form.format(q=q, year=y, yy=y % 100) for y, q in dates], True)
        case "days":
            return LabelSet("Day", [day[:3] for day in DAYS[:count]] if last % 2 else [*DAYS[:count]], True)
    step = dice.one_of([1, 1, 1, 2, 5, 10, 50])
    first, name = step * dice.whole(0, 1), dice.one_of(["Week", "Round", "Epoch", "Batch", "Depth"])
    return LabelSet(name, [str(first + step * place) for place in range(count)], True)


def _months(count: int, year: int, dice: Dice) -> list[str]:
    dated = ["{mon} {year}", "{mon} '{yy:02}", "{mon}-{yy:02}", "{year}-{number:02}"]
    form = dice.one_of(dated if count > 12 or dice.chance(0.2) else ["{mon}", "{mon}", "{month}"])
    first = dice.whole(0, 11) if form in dated else dice.whole(0, 12 - count)
    dates = [(year + place // 12, place % 12) for place in range(first, first + count)]
    return [
        form.format(mon=MONTHS[m][:3], month=MONTHS[m], number=m + 1, year=y, yy=y % 100) for y, m in dates
    ]
