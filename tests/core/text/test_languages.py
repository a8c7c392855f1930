import pytest

from capt.core.text.words import sentence, words


@pytest.mark.parametrize(
    ("caption", "expected", "written"),
    [
        ("一只狗在跑。", "一 只 狗 在 跑", "一只狗在跑"),
        ("赤いTシャツとコーヒー2杯", "赤 い t シ ャ ツ と コ ー ヒ ー 2 杯", "赤いtシャツとコーヒー2杯"),
        ("หมาวิ่ง", "ห ม า วิ่ ง", "หมาวิ่ง"),
        ("강아지가 달린다.", "강아지가 달린다", None),
        ("एक कुत्ता दौड़ता है।", "एक कुत्ता दौड़ता है", None),
        ("سگ می\u200cدود", "سگ می\u200cدود", None),
        ("İki Köpek, l'été", "iki köpek l'été", None),
    ],
)
def test_words_of_other_scripts_are_cut_and_joined_again(caption, expected, written):
    assert words(caption) == expected.split(" ")
    assert sentence(words(caption)) == (written or expected)
