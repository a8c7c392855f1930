"""The report in headless Chromium, which is kept offline and opens only the file."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

REPORT = Path("runs/tiny/report.html")
HOSTILE = "<script>window.ran=1</script><img src=x onerror='window.ran=1'> \"'>&amp; {{7*7}}"


@pytest.fixture
def reported(trained, monkeypatch):
    """So small a model would write a word or two, so it is given its captions to explain."""
    monkeypatch.setattr(
        "capt.stages.decode.work._captions_by_batch", lambda *_: [["a red cross above a blue square"] * 3]
    )
    trained.capt("decode --force")
    trained.capt("run")


def lit(example):
    """How much of the picture each region is seen to uncover."""
    fills = example.locator("mask [data-node]").evaluate_all(
        "rects => rects.map(rect => [rect.dataset.node, getComputedStyle(rect).fill])"
    )
    lights = {node: 1 - int(re.findall(r"\d+", fill)[0]) / 255 for node, fill in fills}
    assert list(lights.values()) == sorted(lights.values()), "a dim region is painted over a bright one"
    return lights


def assert_shows(example, word):
    looks = json.loads(word.get_attribute("data-looks"))
    regions = {node: light for node, light in looks.items() if node.startswith("r")}
    assert max(regions.values()) == 1
    assert {node: light for node, light in lit(example).items() if light} == pytest.approx(regions, abs=0.01)
    expect(example.locator(".veil")).to_have_css("opacity", "0.5")
    expect(example.locator(f".box[data-node={next(iter(regions))}]")).to_have_css("opacity", "1")
    expect(example.locator(".readout")).to_contain_text(f"“{word.text_content()}”")
    assert word.evaluate("word => word.matches('.chosen')") and example.locator(".chosen").count() == 1


def assert_rests(example):
    expect(example.locator(".veil")).to_have_css("opacity", "0")
    expect(example.locator(".readout")).to_contain_text("Point at a word")


def test_the_pointer_shows_a_words_attention_and_an_edges_ends(reported, visit):
    page = visit(REPORT)
    example = page.locator("#best1")
    assert example.locator("img").evaluate("image => image.complete && image.naturalWidth > 0")
    assert_rests(example)
    height = example.bounding_box()["height"]
    for word in example.locator("button.word").all()[:3]:
        word.hover()
        assert_shows(example, word)
        assert example.bounding_box()["height"] == height
    (edge := example.locator(".node.predicate").first).hover()
    assert {node for node, light in lit(example).items() if light} == {
        *edge.get_attribute("data-shows").split()[1:]
    }
    page.mouse.move(0, 0)
    assert_rests(example)


def test_the_keyboard_reaches_every_word_and_leaves_a_caption_with_one_tab(reported, visit):
    page = visit(REPORT)
    example = page.locator("#best1")
    words = example.locator("button.word")
    page.locator("#training summary").last.focus()
    for key, index in [("Tab", 0), ("End", -1), ("ArrowRight", -1), ("Home", 0), ("ArrowRight", 1)]:
        page.keyboard.press(key)
        assert_shows(example, words.nth(index))
    page.keyboard.press("Escape")
    assert_rests(example)
    page.keyboard.press("Tab")
    expect(example.locator("summary")).to_be_focused()


def test_on_a_phone_a_tap_shows_attention_and_nothing_overflows(reported, visit):
    page = visit(REPORT, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    example = page.locator("#worst1")
    (word := example.locator("button.word").last).tap()
    assert_shows(example, word)
    example.locator("h3").tap()
    assert_rests(example)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_without_scripts_the_page_can_still_be_read(reported, visit):
    page = visit(REPORT, java_script_enabled=False)
    for part in (".tiles", ".plot svg", ".caption", ".graph", ".box.outlined"):
        expect(page.locator(part).first).to_be_visible()


def test_markup_in_a_caption_a_file_name_an_id_or_a_class_stays_text(new, visit, monkeypatch):
    file = HOSTILE.replace("/", "") + ".png"

    def poison(document):
        image = document["images"][9]
        Path("scenes/images", image["filename"]).rename(Path("scenes/images", file))
        image.update(filename=file, cocoid=HOSTILE, sentences=[{"raw": HOSTILE}])

    def poison_boxes(document):
        document["images"][9]["id"] = HOSTILE
        for annotation in document["annotations"]:
            annotation["image_id"] = HOSTILE if annotation["image_id"] == 9 else annotation["image_id"]
        for category in document["categories"]:
            category["name"] += HOSTILE

    new.edit("captions.json", poison)
    new.edit("instances.json", poison_boxes)
    new.capt("run --set model.graph=false --set model.tags=none")
    page = visit(REPORT, bypass_csp=True)  # The escaping must hold by itself.
    example = page.locator("#random .example", has_text=file)
    example.locator("button.word").first.hover()
    for part in (".references li", ".box", ".readout"):
        assert HOSTILE in example.locator(part).first.text_content()
    assert example.locator("bdi").get_attribute("title") == f"image {HOSTILE}"

    # No model can write markup as one word, but a page without its model shows the caption as it is.
    monkeypatch.setattr("capt.stages.decode.work._captions_by_batch", lambda *_: [[HOSTILE] * 3])
    new.capt("decode --force")
    for model in ("xe.h5", "scst.h5"):
        (new.run / model).unlink()
    new.capt("report")
    other = visit(REPORT, bypass_csp=True)
    assert other.locator(".caption").first.text_content().strip() == HOSTILE
    for each in (page, other):
        assert each.evaluate("[window.ran, document.scripts.length]") == [None, 1]
        assert each.locator("img:not([src^='data:'])").count() == 0
