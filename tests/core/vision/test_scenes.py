import math

from PIL import ImageColor

from capt.core.text.lexicon import builtin_lexicon
from capt.core.text.patterns import PatternParser
from capt.core.vision.scenes import SIDE, make_scene

SCENES = [make_scene(0, index) for index in range(100)]
HOLDS = {
    "above": lambda a, b: a.box[3] < b.box[1],
    "below": lambda a, b: a.box[1] > b.box[3],
    "left of": lambda a, b: a.box[2] < b.box[0],
    "right of": lambda a, b: a.box[0] > b.box[2],
}


def test_five_different_captions_each_state_a_true_relation():
    parser = PatternParser(builtin_lexicon())
    for scene in SCENES:
        assert len(set(scene.captions)) == 5
        true = {
            (a.colour, a.kind, name, b.colour, b.kind)
            for i, name, j in scene.relations
            for a, b in [(scene.shapes[i], scene.shapes[j])]
            if HOLDS[name](a, b)
        }
        assert len(true) == len(scene.relations) == 2
        for caption, parse in zip(scene.captions, parser.parse(scene.captions), strict=True):
            ((subject, predicate, object),), words = parse.triples, caption.split()
            assert (words[words.index(subject) - 1], subject, predicate, words[-2], object) in true


def test_every_scene_has_look_alikes_of_the_related_shapes():
    for scene in SCENES:
        related = {scene.shapes[i].kind for i, _, _ in scene.relations}
        assert len(scene.shapes) >= 4
        assert {shape.kind for shape in scene.shapes} == related


def test_a_shape_is_drawn_where_its_box_is_in_a_colour_near_its_name():
    for scene in SCENES[:10]:
        image = scene.draw()
        for shape in scene.shapes:
            drawn = image.getpixel((int(shape.x * SIDE), int(shape.y * SIDE)))
            names = ["red", "green", "blue", "yellow", "purple", "black", "white"]
            assert min(names, key=lambda name: math.dist(drawn, ImageColor.getrgb(name))) == shape.colour


def test_a_scene_depends_on_its_seed_and_number_alone():
    assert make_scene(0, 7) == SCENES[7] != make_scene(1, 7)
