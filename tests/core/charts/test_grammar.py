"""References, and the way back from them."""

import re
from collections import Counter

import numpy as np
import pytest
from random_charts import AWKWARD, COLOURS, bars, random_charts

from capt.core.charts.chart import FIGCAP_RELATIONS, FIGCAP_TYPES, Claim
from capt.core.charts.facts import clear_facts
from capt.core.charts.grammar import CLAIMS, references
from capt.core.charts.parser import Said, parse
from capt.core.charts.verdict import Checker


def described(count, labels=COLOURS, detail="detailed"):
    rng = np.random.default_rng(1)
    return [(chart, references(chart, detail, rng, 1)[0]) for chart in random_charts(count, labels)]


@pytest.fixture(scope="module")
def detailed():
    return described(1000)


@pytest.mark.parametrize("labels", [COLOURS, AWKWARD], ids=["colours", "awkward"])
@pytest.mark.parametrize("detail", ["high-level", "detailed"])
def test_every_reference_parses_back_to_its_chart_and_to_clear_facts(labels, detail):
    for chart, caption in described(400, labels, detail):
        said = parse(caption, chart.labels)
        assert (said.types, said.counts, said.lists) == ([chart.type], [len(chart.series)], [chart.labels])
        assert not said.unparsed and set(said.claims) <= set(clear_facts(chart))
        assert bool(said.claims) <= (detail == "detailed")
        verdict = Checker(chart).check(caption)
        assert verdict.nothing_false and not verdict.repeats


@pytest.mark.parametrize("kind", FIGCAP_TYPES)
def test_each_type_has_the_papers_228_wordings_and_all_parse(kind):
    wordings = set(references(bars(kind, A=1, B=2), "high-level", np.random.default_rng(0), 3000))
    assert len(wordings) >= 228
    assert all(Checker(bars(kind, A=1, B=2)).check(caption).nothing_false for caption in wordings)


def test_every_relation_occurs_and_captions_stay_short(detailed):
    claims = [claim for chart, caption in detailed for claim in parse(caption, chart.labels).claims]
    assert {claim.relation for claim in claims} == set(FIGCAP_RELATIONS)
    label = "|".join(sorted(COLOURS, key=len, reverse=True))
    lengths = [len(re.findall(rf"{label}|[\w-]+|[.,;:]", caption)) for _, caption in detailed]
    assert np.mean(lengths) < 48 and max(lengths) <= 90


def test_the_order_of_the_labels_does_not_give_a_comparison_away(detailed):
    seen = Counter(
        (relation, chart.labels.index(subject) < chart.labels.index(object))
        for chart, caption in detailed
        for relation, subject, object, _ in parse(caption, chart.labels).claims
        if relation in ("less", "greater")
    )
    assert len(seen) == 4 and all(abs(count / seen.total() - 0.25) < 0.04 for count in seen.values())


def sentence_of(claim, caption):
    wordings = (text.format(subject=claim.subject, object=claim.object) for text in CLAIMS[claim.relation])
    return next(f". {wording}" for wording in wordings if f". {wording}" in caption)


def still_true(chart, relation, subject, object, series):
    """The relations once more, with numpy."""
    y = {series.label: np.array(series.values) for series in chart.series}
    if subject not in y or subject == object or (object and object not in y):
        return False
    if object:
        less, greater = (y[subject] < y[object]).all(), (y[subject] > y[object]).all()
        return {"less": less, "greater": greater, "intersects": chart.has_lines and not (less or greater)}[
            relation
        ]
    count, x = len(y), np.array(chart.x)
    ranks = {"lowest_value": (np.min, 0), "highest_value": (np.max, -1)}
    if chart.has_lines:
        area, bends = lambda v: np.trapezoid(v, x), lambda v: np.abs(np.diff(np.diff(v) / np.diff(x))).sum()
        ranks |= {
            "min_area": (area, 0),
            "max_area": (area, -1),
            "smoothest": (bends, 0),
            "roughest": (bends, -1),
        }
    else:
        places = {"minimum": 0, "maximum": -1, "low_median": (count - 1) // 2, "high_median": count // 2}
        ranks |= {name: (np.sum, place) for name, place in places.items()}
    if relation not in ranks:
        return False
    measure, rank = ranks[relation]
    return np.isclose(measure(y[subject]), sorted(map(measure, y.values()))[rank])


def test_changing_a_claims_label_or_relation_is_caught_unless_it_is_still_true(detailed):
    outcomes = Counter()
    for chart, caption in detailed[:60]:
        checker = Checker(chart)
        for claim in parse(caption, chart.labels).claims:
            paired = claim.object is not None
            changes = [claim._replace(subject=label) for label in COLOURS]
            changes += [claim._replace(object=label) for label in COLOURS if paired]
            changes += [
                claim._replace(relation=r) for r in FIGCAP_RELATIONS if ("{object}" in CLAIMS[r][0]) == paired
            ]
            for change in set(changes) - {claim}:
                wording = CLAIMS[change.relation][0].format(subject=change.subject, object=change.object)
                verdict = checker.check(caption.replace(sentence_of(claim, caption), f". {wording}"))
                assert not verdict.unparsed
                assert verdict.nothing_false == still_true(chart, *change), (caption, change)
                outcomes[verdict.nothing_false] += 1
    assert outcomes[False] > 3000 and outcomes[True] > 100


def test_changing_the_type_the_count_or_a_listed_label_is_caught():
    for chart, caption in described(100, detail="high-level"):
        checker, count = Checker(chart), len(chart.series)
        other = next(label for label in COLOURS if label not in chart.labels)
        relabelled = checker.check(caption.replace(f" and {chart.labels[-1]}.", f" and {other}."))
        recounted = checker.check(caption.replace(f" {count} ", f" {count + 1} "))
        wrong = "line" if chart.type != "line" else "dot-line"
        retyped = checker.check(
            re.sub(r"(\w+ bar|pie|(dot-)?line) (chart|graph|plot)", f"{wrong} plot", caption)
        )
        assert relabelled.labels_f1 == pytest.approx((count - 1) / count)
        assert (recounted.count_true, recounted.type_true) == (False, True)
        assert (retyped.count_true, retyped.type_true) == (True, False)
        assert not any(verdict.nothing_false for verdict in (relabelled, recounted, retyped))


def test_case_spacing_and_the_last_full_stop_do_not_matter():
    caption = "this IS a dot - line plot .it has 2 lines:sky  blue ,and BLUE.\n\nsky blue crosses blue"
    assert parse(caption, ["Blue", "Sky Blue"]) == Said(
        types=["dot_line"],
        marks=["lines"],
        counts=[2],
        lists=[["Sky Blue", "Blue"]],
        claims=[Claim("intersects", "Sky Blue", "Blue")],
    )


def test_a_label_that_the_chart_lacks_is_not_taken_for_one_inside_it():
    said = parse("Deep Sky Blue is less than Sky Blue Two. Sky is the maximum.", ["Sky Blue", "Blue"])
    assert said.claims == [Claim("less", "Deep Sky Blue", "Sky Blue Two"), Claim("maximum", "Sky")]


def test_a_sentence_that_does_not_parse_leaves_its_neighbours_alone():
    said = parse("A is the largest. A is not less than B. They are A, B and. B is the smallest. B is", "AB")
    assert said.claims == [Claim("maximum", "A"), Claim("minimum", "B")]
    assert said.unparsed == ["A is not less than B", "They are A, B and", "B is"]


def test_any_jumble_of_the_grammars_words_is_read_without_an_error():
    rng = np.random.default_rng(0)
    for chart, caption in described(300, AWKWARD):
        words = [*re.findall(r"\w+|\S", caption), "²", "9" * 5000, "\ud83d"]
        for place in rng.integers(len(words) - 3, size=4):
            words[place] = words[rng.integers(len(words))]
        verdict = Checker(chart).check(" ".join(words[: rng.integers(len(words))]))
        assert 0 <= verdict.labels_f1 <= 1
