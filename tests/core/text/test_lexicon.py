import pytest
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_V2_Weights

from capt.core.errors import InputError
from capt.core.text.lexicon import builtin_lexicon, parse_lexicon


def test_builtin_classes_are_the_detectors():
    categories = set(FasterRCNN_ResNet50_FPN_V2_Weights.COCO_V1.meta["categories"]) - {
        "__background__",
        "N/A",
    }
    lexicon = builtin_lexicon()
    assert set(lexicon.classes.values()) == categories
    assert all(lexicon.class_of(name) == name for name in categories)
    assert 380 <= len(lexicon.classes) <= 450


@pytest.mark.parametrize(
    ("noun", "name"), [("boy", "person"), ("tennis ball", "sports ball"), ("ski", "skis"), ("grass", None)]
)
def test_a_noun_finds_its_class(noun, name):
    assert builtin_lexicon().class_of(noun) == name


def test_case_comments_and_windows_line_ends_do_not_matter():
    lexicon = parse_lexicon(
        "\ufeff# pets\r\n\r\nDog: Puppy,  pit   bull, # more\r\ncat:\r\ndog: pup\r\n", "my.txt"
    )
    assert lexicon.classes == {"dog": "dog", "puppy": "dog", "pit bull": "dog", "cat": "cat", "pup": "dog"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dog: pup\ncat kitten", "my.txt, line 2: 'cat kitten' is not one class"),
        (": pup", "my.txt, line 1"),
        ("dog: pup cat: kitten", "my.txt, line 1"),
        ("dog: pup\n\nseal: pup", "line 3: 'pup' belongs to both 'dog' and 'seal'"),
        ("dog: wolf\nwolf:", "line 2: 'wolf' belongs to both"),
        ("# nothing", "my.txt names no class"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        parse_lexicon(text, "my.txt")
