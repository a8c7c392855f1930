import pytest

from capt.stages.families.saved import open_model

TRAIN = "run train-xe --set model.graph=false --set model.tags=none --set xe.epochs=1"


def give_captions(project, *lengths):
    def change(document):
        for image, length in zip(document["images"], lengths, strict=False):
            image["sentences"][0]["raw"] = "red " * length

    project.edit("captions.json", change)


def test_long_captions_are_learned_whole(new):
    give_captions(new, 76)
    assert "warning" not in new.capt(TRAIN).err
    tokenizer = open_model(new.run / "xe.h5").spec.tokenizer
    assert tokenizer.decode(tokenizer.encode("red " * 76)).split() == ["red"] * 76


def test_captions_that_are_cut_are_counted(new):
    give_captions(new, 30, 31, 45)
    said = new.capt(f"{TRAIN} --set model.max_length=30").err
    assert "cuts 2 captions to 30 words. The longest, of image 2, has 45" in said


@pytest.mark.parametrize(("longest", "length"), [(3, 40), (50, 50)])
def test_fine_tuning_keeps_the_length_or_raises_it(new, longest, length):
    give_captions(new, 40)
    new.capt(TRAIN)
    give_captions(new, longest)
    new.capt(f"{TRAIN} --run-dir b --init-from {new.run}")
    assert open_model(new.run.parents[1] / "b/xe.h5").spec.tokenizer.max_length == length
