import pytest

from capt.core.training.sizing import max_length_for, min_count_for


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ([7], 7),
        ([10] * 500 + [76], 76),
        ([10] * 20 + [5000], 100),
        ([10] * 990 + [5000] * 10, 100),
        ([10] * 90 + [250] * 10, 250),
        ([80] * 99 + [5000], 160),
        ([400] * 10, 300),
    ],
)
def test_the_length_is_the_longest_captions_up_to_a_limit_that_outliers_do_not_raise(lengths, expected):
    assert max_length_for(lengths) == expected


def test_a_small_set_keeps_its_rare_words_and_one_of_thousands_asks_for_five():
    assert [min_count_for(captions) for captions in (3, 120, 600, 2000, 500_000)] == [1, 1, 1, 5, 5]
