import pytest

from capt.core.metrics import Diagnostics, Scorer, diagnose


def test_a_worked_example():
    captions = ["A dog with a", "a dog runs.", "A dog runs", "a train passing by", ""]
    assert diagnose(captions, training=["A Dog runs!", "a cat", "."]) == Diagnostics(
        bad_endings=1 / 5,
        empty=1 / 5,
        mean_length=14 / 5,
        words_used=7,
        distinct_captions=4 / 5,
        copied_from_training=2 / 5,
    )


def test_copying_is_unknown_without_training_captions():
    assert diagnose(["a dog"]).copied_from_training is None


def hallucination(captions, references, objects):
    return Scorer(references, "hallucination", objects=objects).score(captions).metrics


def test_hallucination_counts_captions_and_mentions():
    captions = ["Two women and a puppy on a bench", "a cat on a sofa", "the sky"]
    references = [["a bench in a park"], ["an animal"], ["clouds"]]
    objects = [{"person", "dog"}, {"cat"}, set()]
    assert hallucination(captions, references, objects) == pytest.approx(
        {"Hallucinating_captions": 1 / 3, "Hallucinated_objects": 1 / 5}
    )


@pytest.mark.parametrize(
    ("caption", "name"),
    [
        ("two hot dogs", "hot dog"),
        ("a hot-dog", "hot dog"),
        ("teddy bears", "teddy bear"),
        ("a baby elephant", "elephant"),
        ("a passenger train", "train"),
        ("a toilet seat", "toilet"),
        ("knives", "knife"),
        ("buses", "bus"),
        ("children", "person"),
        ("a baby", "person"),
        ("skis", "skis"),
    ],
)
def test_a_phrase_names_one_class(caption, name):
    assert hallucination([caption], [["x"]], [{name}])["Hallucinated_objects"] == 0
    assert hallucination([caption], [["x"]], [set()])["Hallucinated_objects"] == 1
