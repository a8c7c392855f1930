"""Scores in scripts other than Latin. Expected values are pycocoevalcap's, on tokens that are written out."""

import unicodedata

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from capt.core.errors import InputError
from capt.core.metrics import Scorer, diagnose, tokenize
from capt.core.text.words import sentence, words

TOKENS = {
    "一只狗（黑色），在跑！！……“好”": "一 只 狗 黑 色 在 跑 好",
    "一个 男人 拿着iPad 15。": "一 个 男 人 拿 着 ipad 15",
    "二〇〇八年的𠮷野家": "二 〇 〇 八 年 的 𠮷 野 家",
    "赤いＴシャツと、ｺｰﾋｰ２杯。「犬」・人々～": "赤 い t シ ャ ツ と コ ー ヒ ー 2 杯 犬 人 々",
    "หมาวิ่ง เร็วๆ": "ห ม า วิ่ ง เ ร็ ว ๆ",
    "ໝາແລ່ນ": "ໝ າ ແ ລ່ ນ",
    "ឆ្កែ\u200bរត់។": "ឆ្ កែ រ ត់",
    "ခွေးပြေးနေသည်။": "ခွေး ပြေး နေ သ ည်",
    "강아지 3마리가 달린다.": "강아지 3마리가 달린다",
    "कुत्ता धीरे-धीरे चलता है। वह कक्\u200dषा में है|": "कुत्ता धीरे-धीरे चलता है वह कक्षा में है",
    "কুকুর ঘাসে বসে আছে॥": "কুকুর ঘাসে বসে আছে",
    "நாய் ஓடுகிறது.": "நாய் ஓடுகிறது",
    "ನಾಯಿ ಓಡುತ್ತಿದೆ.": "ನಾಯಿ ಓಡುತ್ತಿದೆ",
    "බල්ලා දුවනවා": "බල්ලා දුවනවා",
    "كلب، يجـري؟ \u200fﻻ؛": "كلب يجري لا",
    "کتا دوڑ رہا ہے۔": "کتا دوڑ رہا ہے",
    "سگ می\u200cدود": "سگ میدود",
    "ውሻ፡ይሮጣል።": "ውሻ ይሮጣል",
}
ENGLISH = [["A sign that says 東京駅 (Tokyo)!!", "A café."], ["The man isn't here.", "A man and a dog."]]


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def by_pycocoevalcap(captions, references):
    inputs = dict(enumerate(references)), {image: [caption] for image, caption in enumerate(captions)}
    bleu, rouge, cider = Bleu().compute_score(*inputs, verbose=0), Rouge(), Cider()
    return pytest.approx([*bleu[0], rouge.compute_score(*inputs)[0], cider.compute_score(*inputs)[0]])


def scores(captions, references, **options):
    return list(Scorer(references, **options).score(captions).metrics.values())


@pytest.mark.parametrize(("caption", "tokens"), TOKENS.items())
def test_each_script_gets_its_tokens_however_it_is_written(caption, tokens):
    tokenizer = Scorer([[caption]]).tokenizer
    as_a_model_writes = sentence(words(caption))
    assert tokenizer([caption, decomposed(caption), as_a_model_writes]) == [tokens] * 3
    assert tokenizer.name == "ptb-3.4.1+characters"


@pytest.mark.parametrize("engine", ["capt", pytest.param("pycocoevalcap", marks=pytest.mark.java)])
def test_both_engines_score_those_tokens(engine, request):
    if engine != "capt":
        request.getfixturevalue("java")
    given = TOKENS | {"The man isn't here (now).": "the man is n't here -lrb- now -rrb-"}
    captions = [tokens.partition(" ")[2] for tokens in given.values()]
    expected = by_pycocoevalcap(captions, [[tokens] for tokens in given.values()])
    assert scores(captions, [[caption] for caption in given], engine=engine) == expected


def test_english_that_quotes_another_script_is_scored_as_by_pycocoevalcap():
    captions = ["a sign that says 東京", "一只狗。"]
    tokens = [["a sign that says 東京駅 -lrb- tokyo -rrb- !!", "a café"], list(map(tokenize, ENGLISH[1]))]
    assert scores(captions, ENGLISH) == by_pycocoevalcap(["a sign that says 東京", "一只狗 。"], tokens)


@pytest.mark.parametrize(("english", "name"), [(10, "ptb-3.4.1+characters"), (200, "ptb-3.4.1")])
def test_a_share_of_foreign_references_counts_and_a_stray_one_does_not(english, name):
    assert Scorer([["一只狗"], *[["a dog"]] * english]).tokenizer.name == name


def test_the_choice_can_be_made_either_way():
    assert Scorer(ENGLISH, characters=True).tokenizer(["It isn't 東京."]) == ["it is n't 東 京"]
    assert Scorer([["一个 男人"]], characters=False).tokenizer(["一个 男人"]) == ["一个 男人"]
    with pytest.raises(InputError, match='True, False or "auto"'):
        Scorer(ENGLISH, characters="yes")


def test_accents_match_whether_they_are_composed_or_not():
    texts = ["một con chó đang chạy", "hai con mèo đang ngủ"]
    apart = list(map(decomposed, texts))
    expected = by_pycocoevalcap(texts, [[text] for text in texts])
    assert scores(texts, [[text] for text in apart]) == expected
    assert scores(apart, [[text] for text in texts]) == expected


def test_a_corpus_of_frequencies_is_cut_like_the_references():
    corpus = [["一只狗在跑。"], ["一只猫在睡觉。"], ["两只鸟在飞。"]]
    cut = {image: [" ".join(texts[0][:-1])] for image, texts in enumerate(corpus)}
    _, expected = Cider().compute_score(cut, {0: ["一 只 狗 在 睡"], 1: ["猫"], 2: ["鸟"]})
    assert scores(["一只狗在睡"], corpus[:1], metrics=["cider"], corpus=corpus) == pytest.approx(expected[:1])


def test_diagnostics_count_the_same_tokens():
    found = diagnose(["一只狗。", "一只猫在跑"], training=["一只狗"])
    assert (found.mean_length, found.words_used, found.copied_from_training) == (4, 6, 0.5)


@pytest.mark.java
def test_meteor_matches_whole_words_and_not_their_letters(java):
    scorer = Scorer([["नदी किनारे।"], ["दो गायें।"]], ["meteor"])
    assert scorer.score(["दीन रेनाकि", "दो गायें"]).per_image["METEOR"].tolist() == [0, 1]
