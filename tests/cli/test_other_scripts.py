"""`score` and `compare` choose their tokenizer by the references."""

import pytest

REFERENCES = [{"image_id": 1, "caption": "一只狗在跑。"}, {"image_id": 2, "caption": "दो गायें खड़ी हैं।"}]
RESULTS = {1: "一只猫在跑", 2: "दो गायें खड़ी हैं"}


@pytest.fixture
def score(capt, write):
    files = write("a.json", RESULTS), "--references", write("other.json", REFERENCES)
    return lambda *flags: capt("score", *files, "--json", *flags)


@pytest.mark.parametrize(
    "flags", [[], ["--set", "score.characters=true"], ["--set", "score.characters=auto"]]
)
def test_characters_are_tokens_and_a_danda_is_none(score, flags):
    document = score(*flags).json
    assert document["metrics"]["Bleu_1"] == pytest.approx(8 / 9)
    assert document["diagnostics"]["mean_length"] == 9 / 2
    assert "|tokenizer:ptb-3.4.1+characters|" in document["signature"]


def test_pycocoevalcaps_tokens_can_still_be_had(score):
    document = score("--set", "score.characters=false").json
    assert document["diagnostics"]["mean_length"] == 5 / 2
    assert "|tokenizer:ptb-3.4.1|" in document["signature"]


def test_no_system_changes_the_tokenizer(capt, write, perfect):
    systems = write("a.json", dict.fromkeys(perfect, "一只狗")), write("b.json", perfect)
    document = capt("compare", *systems, "--references", "references.json", "--resamples", 10, "--json").json
    assert "|tokenizer:ptb-3.4.1|" in document["signature"]


def test_english_nouns_are_not_looked_for_in_another_script(score):
    said = score("--instances", "references.json")
    assert said.code == 2 and "measured in English" in said.err
