from dataclasses import fields

import pytest

from capt.core.training.loop import Schedule
from capt.core.training.sizing import max_length_for, min_count_for
from capt.stages.settings.configuration import find_recipe, resolve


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
    assert [min_count_for(captions) for captions in (3, 120, 600, 2000, 500_000)] == [1, 1, 2, 5, 5]


def schedule_of(recipe, section):
    settings = getattr(resolve(find_recipe(recipe), {}), section)
    return Schedule(**{field.name: getattr(settings, field.name) for field in fields(Schedule)})


@pytest.mark.parametrize(
    ("recipe", "section", "least"), [("photos", "xe", 150), ("photos", "mil", 75), ("grid", "xe", 150)]
)
def test_a_recipe_for_users_data_trains_a_small_set_well_past_its_warm_up(recipe, section, least):
    schedule = schedule_of(recipe, section)
    for images in (10, 30, 120, 400):
        steps = schedule.epochs * schedule.steps_per_epoch(images)
        assert steps >= max(least, 3 * schedule.warmup)
    assert schedule.laps(1000) == 1


@pytest.mark.parametrize("recipe", ["photos", "grid"])
def test_a_recipe_for_users_data_fixes_no_length_and_drops_no_word_of_a_small_set(recipe):
    model = resolve(find_recipe(recipe), {}).model
    assert model.max_length is None and model.min_count in ("auto", 1)
