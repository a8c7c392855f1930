import pytest
from published_scores import EXPECTED, files

WITH_REFERENCES = ["--references", "references.json", "--resamples", 200]


def test_real_systems_differ_by_their_published_scores(capt, shared):
    (a, references), (b, _) = (files(shared, f"karpathy_test_system_{name}") for name in "ab")
    document = capt("compare", a, b, "--references", references, "--resamples", 500, "--json").json
    (system,) = document["systems"]
    assert (document["baseline"], system["results"]) == (str(a), str(b))
    for name, baseline in EXPECTED[a.stem].items():
        found = system["metrics"][name]
        assert found["delta"] == pytest.approx(EXPECTED[b.stem][name] - baseline, abs=1e-9)
        assert found["low"] < found["delta"] < found["high"] < 0 and found["p"] < 0.01


def test_the_same_captions_in_another_order_get_p_of_one(capt, write, perfect):
    captions = perfect | {42: "a dog", 12: "a man"}
    pair = write("a.json", captions), write("b.json", dict(reversed(captions.items())))
    (system,) = capt("compare", *pair, *WITH_REFERENCES, "--json").json["systems"]
    assert {(found["delta"], found["p"]) for found in system["metrics"].values()} == {(0, 1)}


def test_a_comparison_is_seeded(capt, write, perfect):
    pair = write("a.json", perfect), write("b.json", perfect | {42: "a dog", 12: "a man"})
    first, again, other = (
        capt("compare", *pair, *WITH_REFERENCES, "--seed", s, "--json").json for s in (1, 1, 2)
    )
    assert first == again and first["systems"] != other["systems"]


def test_different_images_are_refused_unless_intersected(capt, write, perfect):
    pair = write("a.json", perfect), write("b.json", {42: perfect[42], 12: perfect[12]})
    refused = capt("compare", *pair, *WITH_REFERENCES)
    assert refused.code == 2 and "0012, b.jpg" in refused.err and "--intersect" in refused.err
    accepted = capt("compare", *pair, *WITH_REFERENCES, "--intersect", "--json")
    assert accepted.json["images"] == 2 and "Leaving out 2 images of a.json" in accepted.err
    assert accepted.json["systems"][0]["metrics"]["CIDEr"]["p"] == 1


def test_systems_with_no_image_in_common_and_a_lone_system_are_refused(capt, write):
    pair = write("a.json", {42: "a"}), write("b.json", {12: "a"})
    assert "no image in common" in capt("compare", *pair, *WITH_REFERENCES, "--intersect").err
    assert "two or more" in capt("compare", "a.json", *WITH_REFERENCES).err


def test_each_system_gets_a_table_under_its_own_name(capt, write, perfect):
    names = [write(name, perfect) for name in ("a.json", "[bold]b.json", "c\x1b[31m.json")]
    table = capt("compare", *names, *WITH_REFERENCES).out
    assert "System: [bold]b.json" in table and "\x1b" not in table
    assert table.count("CIDEr") == 2 and "Signature: capt:" in table


@pytest.mark.parametrize("command", [["score"], ["compare", "--resamples", 2, "a.json"]])
def test_the_flags_that_a_refusal_advises_choose_the_references_columns(capt, write, tmp_path, command):
    (tmp_path / "table.csv").write_text("before,after,de,en\na.jpg,b.jpg,ein Hund,a dog\n")
    call = [*command, write("a.json", {"b.jpg": "a dog"}), "--references", "table.csv", "--json"]
    assert "--image-column" in capt(*call).err
    assert "--caption-column" in capt(*call, "--image-column", "after").err
    document = capt(*call, "--image-column", "after", "--caption-column", "en").json
    assert document.get("metrics", document.get("baseline_metrics"))["ROUGE_L"] == 1
    assert "Give that with --references" in capt(*command, "a.json", "--sheet", "test").err
