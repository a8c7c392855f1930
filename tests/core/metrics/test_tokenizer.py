import json
import zipfile

import pytest
from awkward_captions import awkward_captions

from capt.core.metrics import tokenize
from capt.core.metrics.java import shipped
from capt.core.metrics.original import tokenize_in_java

# What the Java tokenizer gives. A test below asks it again.
WORKED = {
    "A man's dog isn't here.": "a man 's dog is n't here",
    'A sign says "STOP", then ‘go’!': "a sign says stop then go",
    "a cat (black) [sic] {x}": "a cat -lrb- black -rrb- -lsb- sic -rsb- -lcb- x -rcb-",
    "3 1/2 cups, ½ full and/or 1/2": "3\xa01/2 cups 1/2 full and/or 1/2",
    "The U.S. flag on Main St.": "the u.s. flag on main st.",
    "He cannot go, gonna wait": "he can not go gon na wait",
    "$5.99 or €3 or £2 at 10:30": "$ 5.99 or $ 3 or # 2 at 10:30",
    "Café crème in São Paulo": "café crème in são paulo",
    "a dog 🐕 and a ❤️": "a dog and a ❤",
    "black-and-white t-shirt -- nice...": "black-and-white t-shirt nice",
    "bus No. 5 has no. wheels": "bus no. 5 has no wheels",
    "plan B. The end of plan B. is near": "plan b the end of plan b. is near",
    "a <unk> at AT&T, b&w": "a <unk> at at&t b & w",
    "a ||| b": "a | | | b",
    "wow!!": "wow !!",
    " . ": "",
    "": "",
}


def java_tokens(captions):
    return tokenize_in_java(captions, time_limit=300)


@pytest.mark.parametrize(("caption", "tokens"), WORKED.items())
def test_worked_examples(caption, tokens):
    assert tokenize(caption) == tokens


@pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n", "\v", "\f", "\x85", "\u2028", "\u2029"])
def test_a_line_break_is_a_space(line_break):
    assert tokenize(f"Two dogs{line_break}run.{line_break}") == "two dogs run"


@pytest.mark.java
def test_the_worked_examples_are_javas(java):
    assert java_tokens(list(WORKED)) == list(WORKED.values())


@pytest.mark.java
def test_agrees_with_java_on_all_of_coco_and_flickr8k(java, shared):
    with zipfile.ZipFile(shipped("spice/spice-1.0.jar", "This test")) as jar:
        files = [jar.read(f"coco/annotations/captions_{split}2014.json") for split in ("train", "val")]
    coco = [annotation["caption"] for file in files for annotation in json.loads(file)["annotations"]]
    lines = (shared / "data/flickr8k/Flickr8k.token.txt").read_text().splitlines()
    flickr = [line.partition("\t")[2] for line in lines]
    assert (len(coco), len(flickr)) == (616_767, 40_460)
    for captions in (coco, flickr):
        unequal = [
            c for c, tokens in zip(captions, java_tokens(captions), strict=True) if tokenize(c) != tokens
        ]
        assert len(unequal) <= len(captions) / 10_000, unequal[:10]


@pytest.mark.java
def test_agrees_with_java_on_awkward_captions(java):
    captions = awkward_captions(20_000, seed=0)
    # Java looks ahead into the next line, so each caption gets the same one.
    theirs = tokenize_in_java([line for caption in captions for line in (caption, "A dog")], 300)[::2]
    assert [(c, tokens) for c, tokens in zip(captions, theirs, strict=True) if tokenize(c) != tokens] == []
