"""`capt score RESULTS`, as people use it."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from published_scores import EXPECTED, files


@pytest.fixture
def score(capt, write):
    return lambda results, *flags: capt(
        "score", write("a.json", results), "--references", "references.json", *flags
    )


def test_a_real_system_is_scored_without_java_torch_or_a_file_written(shared, tmp_path):
    results, references = files(shared, "fakecap_results")
    script = "import sys; from capt.cli.main import main; main(); assert 'torch' not in sys.modules"
    command = [sys.executable, "-c", script, "score", results, "--references", references, "--json"]
    done = subprocess.run(command, cwd=tmp_path, env={"PATH": ""}, capture_output=True, check=True)
    document = json.loads(done.stdout)
    assert document["metrics"] == pytest.approx(EXPECTED["fakecap_results"], abs=1e-9)
    assert (document["images"], done.stderr) == (1000, b"")
    assert not list(tmp_path.iterdir())


def test_json_is_raw_and_a_table_says_that_it_is_not(score, perfect):
    document = score(perfect, "--json", "--out", "out/scores.json").json
    assert document["metrics"]["ROUGE_L"] == 1
    assert json.loads(Path("out/scores.json").read_text()) == document
    table = score(perfect).out
    assert "× 100" in table and "ROUGE-L  100.00" in table and document["signature"] in table


def test_the_signature_follows_the_references_and_not_the_system_or_the_order(score, perfect):
    signature = score(perfect, "--json").json["signature"]
    assert signature.startswith("capt:") and "tokenizer:ptb" in signature
    assert score(dict.fromkeys(reversed(perfect), "a cow"), "--json").json["signature"] == signature
    Path("references.json").write_text(Path("references.json").read_text().replace("brown", "black"))
    assert score(perfect, "--json").json["signature"] != signature


def test_cider_of_one_image_is_explained_and_a_corpus_mends_it(score, perfect):
    alone = score({42: perfect[42]}, "--json")
    assert alone.json["metrics"]["CIDEr"] == 0
    assert "document frequencies from only 1 image" in alone.err and "--frequencies" in alone.err
    assert "document frequencies: from the scored images" in score(perfect).out

    score(perfect, "--per-image", "each.json")
    mended = score({42: perfect[42]}, "--json", "--frequencies", "references.json").json
    assert mended["metrics"]["CIDEr"] == pytest.approx(json.loads(Path("each.json").read_text())[0]["CIDEr"])
    assert "df:4-" in mended["signature"]


@pytest.mark.parametrize("trouble", ["a\ndog", "a\rdog", "a\u2028dog", "a ||| dog", "", "\ud83d"])
def test_a_troublesome_caption_is_one_caption(score, perfect, trouble):
    assert score(perfect | {42: trouble}, "--per-image", "each.jsonl").code == 0
    each = [json.loads(line) for line in Path("each.jsonl").read_text().split("\n")[:-1]]
    assert [image["ROUGE_L"] == 1 for image in each] == [False, True, True, True]


def test_ids_are_kept_as_given_and_match_across_types_and_by_file(score, perfect):
    ids = ["42", "0012", "12.0", "/data/photos/3.png"]
    results = [{"image_id": id, "caption": text} for id, text in zip(ids, perfect.values(), strict=True)]
    assert score(results, "--json", "--per-image", "each.json").json["metrics"]["ROUGE_L"] == 1
    assert [image["image_id"] for image in json.loads(Path("each.json").read_text())] == ids


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ({"42": "a", "042": "b", "other/0.png": "c"}, "not in references.json: 042, other/0.png"),
        ({"42": "a", "0.png": "b"}, "repeated image ids: 42"),
    ],
)
def test_unknown_and_repeated_ids_are_listed(score, results, message):
    said = score(results)
    assert (said.code, said.out) == (2, "") and message in said.err


def test_a_subset_is_scored_as_if_it_were_all_and_says_so(score, capt, write):
    results = {42: "a dog on grass", 12: "a man on a bike"}
    subset = score(results, "--json")
    coco = json.loads(Path("references.json").read_text())
    write("two.json", {"annotations": [a for a in coco["annotations"] if a["image_id"] in results]})
    assert (
        subset.json["metrics"]
        == capt("score", "a.json", "--references", "two.json", "--json").json["metrics"]
    )
    assert "subset: 2 of the 4 images" in subset.err
    assert (subset.json["images"], subset.json["uncaptioned"]) == (2, 2)


def test_karpathy_references_bring_their_training_captions(score, write):
    def image(id, split, *texts):
        return {
            "cocoid": id,
            "filename": f"{id}.jpg",
            "split": split,
            "sentences": [{"raw": t} for t in texts],
        }

    images = [
        image(1, "restval", "A dog."),
        image(2, "test", "a cat"),
        image(3, "test", "x"),
        image(4, "test"),
    ]
    write("references.json", {"images": images})
    said = score({2: "a cat", 3: "a dog", 4: "a cow"}, "--json")
    assert said.json["diagnostics"]["copied_from_training"] == 0.5
    assert said.json["unreferenced"] == 1 and "with no reference" in said.err


def test_flickr_references_and_training_captions_of_their_own(capt, write):
    Path("tokens.txt").write_text("a.jpg#0\tA dog runs .\nb.jpg#0\tA cat .\n")
    write("a.json", {"a.jpg": "a dog runs", "b.jpg": "a plate of pasta"})
    document = capt(
        "score", "a.json", "--references", "tokens.txt", "--train", "references.json", "--json"
    ).json
    assert document["diagnostics"]["copied_from_training"] == 0.5


def test_hallucination_on_real_instances(capt, write, shared):
    folder = shared / "data" / "coco-full-size"
    captions = {
        a["image_id"]: a["caption"] for a in json.loads((folder / "captions.json").read_text())["annotations"]
    }
    captions[next(iter(captions))] += " and a hair drier"
    flags = ["--references", folder / "captions.json", "--instances", folder / "instances.json", "--json"]
    assert (
        capt("score", write("a.json", captions), *flags).json["metrics"]["Hallucinating_captions"] == 1 / 40
    )
    flags[1] = "references.json"
    assert "does not list 1 of the images" in capt("score", write("a.json", {12: "a dog"}), *flags).err


def test_intervals_hold_the_score(score, perfect):
    document = score(perfect | {42: "a cat"}, "--json", "--intervals", "--resamples", 200).json
    for name, value in document["metrics"].items():
        assert document["intervals"][name]["low"] < value < document["intervals"][name]["high"]
    assert "bootstrap:200" in document["signature"]


def test_a_users_text_stays_text(score, perfect):
    flags = ["--metrics", "ROUGE", "--name", "a|b_c & 5% [x](y)\n"]
    assert r"| a\|b\_c \& 5% [x]\(y) | 100.00 |" in score(perfect, *flags, "--format", "markdown").out
    assert r"a\textbar{}b\_c \& 5\% {[}x{]}(y) & 100.00 \\" in score(perfect, *flags, "--format", "latex").out
    score(perfect | {42: "=1+1"}, "--per-image", "each.csv")
    with Path("each.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["caption"] == "'=1+1"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--metrics", "bleu,cidre"], "cidre"),
        (["--metrics", ""], "metrics must be some of"),
        (["--metrics", "meteor"], "METEOR needs Java"),
        (["--engine", "pycocoevalcap"], "needs Java"),
        (["--out", "a.json"], "would be written over"),
        (["--per-image", "references.json"], "would be written over"),
        (["--per-image", "each.xlsx"], "ends in .csv"),
        (["--json", "--format", "latex"], "both say what to print"),
        (["--split", "val"], "pick a run's captions"),
        (["--resamples", "0"], "score.resamples"),
    ],
)
def test_bad_usage_is_explained(score, perfect, monkeypatch, flags, message):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    said = score(perfect, *flags)
    assert (said.code, said.out) == (2, "") and message in said.err


def test_results_without_references_ask_for_them(capt, write, perfect):
    assert "Give --references" in capt("score", write("a.json", perfect)).err


def test_a_command_loads_no_other_commands_module():
    script = "import sys; from capt.cli.main import main; main(['score', '--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "capt.cli.commands.scoring" in loaded
    assert not {"capt.cli.commands.sweep", "capt.cli.commands.pipeline", "capt.cli.commands.models"} & set(
        loaded
    )
