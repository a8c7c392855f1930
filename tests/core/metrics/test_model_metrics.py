"""CLIPScore, SigLIP's cosine and BERTScore, each held to its formula, one caption at a time."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers as t
from PIL import Image
from tiny_models import save_contrastive
from torch.nn.functional import cosine_similarity

from capt.core.errors import InputError
from capt.core.metrics import Scorer
from capt.core.vision.contrastive import ContrastiveModel

CAPTIONS = ["A red circle.", "a dog", "", "Blue " * 40, "a green triangle below", "a yellow cross"]
REFERENCES = [
    ["a red circle", "A dog runs."],
    ["a blue square"],
    ["a dog", "a cross", "left of it"],
    ["one short sentence"],
    ["a green triangle below"],
    ["right of a dog", "a red circle"],
]


@pytest.fixture
def files(tmp_path):
    draws = np.random.default_rng(0)
    for number in range(len(CAPTIONS)):
        Image.fromarray(draws.integers(256, size=(3, 4, 3), dtype=np.uint8)).save(tmp_path / f"{number}.png")
    return [tmp_path / f"{number}.png" for number in range(len(CAPTIONS))]


@pytest.fixture
def embedded(monkeypatch):
    """The number of pictures in each pass through the image tower."""
    counts, original = [], ContrastiveModel.embed_pictures

    def counting(self, pictures):
        counts.append(len(pictures := list(pictures)))
        return original(self, pictures)

    monkeypatch.setattr(ContrastiveModel, "embed_pictures", counting)
    return counts


@torch.no_grad()
def plain_cosines(folder, files, prefix):
    """Each caption's to its picture, and to its nearest reference, by the model's own `forward`."""
    network, processor = t.AutoModel.from_pretrained(folder), t.AutoProcessor.from_pretrained(folder)
    for file, caption, references in zip(files, CAPTIONS, REFERENCES, strict=True):
        texts = [(prefix + text.strip()).lower() for text in (caption, *references)]
        ids = processor.tokenizer(texts, padding="max_length", max_length=24, truncation=True).input_ids
        out = network(torch.tensor(ids), **processor.image_processor(Image.open(file), return_tensors="pt"))
        ours, theirs = out.text_embeds[:1], out.text_embeds[1:]
        yield float(cosine_similarity(ours, out.image_embeds)), float(cosine_similarity(ours, theirs).max())


@pytest.mark.parametrize("model", ["clip_model", "siglip_model"])
def test_clipscore_and_refclipscore_are_the_papers(scoring_models, files, model):
    folder = scoring_models[model]
    scorer = Scorer(REFERENCES, ["clipscore", "refclipscore"], images=files, clip_model=folder)
    scores, cosines = scorer.score(CAPTIONS).per_image, list(plain_cosines(folder, files, "A photo depicts "))
    assert max(cosines)[0] > 0.01
    visual = [2.5 * max(to_picture, 0) for to_picture, _ in cosines]
    both = [2 / (1 / v + 1 / r) if v and r > 0 else 0 for v, (_, r) in zip(visual, cosines, strict=True)]
    assert scores["CLIPScore"] == pytest.approx(visual, abs=1e-5)
    assert scores["RefCLIPScore"] == pytest.approx(both, abs=1e-5)


def test_siglip_is_the_cosine_with_its_sign_and_needs_no_references(scoring_models, files):
    cosines = [cosine for cosine, _ in plain_cosines(scoring_models["siglip_model"], files, "")]
    assert min(cosines) < -0.01
    scores = Scorer(None, "siglip", images=files, **scoring_models).score(CAPTIONS)
    assert scores.per_image["SigLIP"] == pytest.approx(cosines, abs=1e-5)
    assert scores.metrics["SigLIP"] == pytest.approx(np.mean(cosines), abs=1e-5)
    with pytest.raises(InputError, match="references"):
        Scorer(None, "refclipscore", images=files, **scoring_models)


@torch.no_grad()
def test_bertscore_is_greedy_matching_at_its_layer(scoring_models):
    folder = scoring_models["bert_model"]
    network = t.AutoModel.from_pretrained(folder)
    tokenizer = t.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)

    def tokens(text):
        ids = tokenizer(text.strip(), truncation=True, max_length=40, return_tensors="pt").input_ids
        return network(ids, output_hidden_states=True).hidden_states[2][0]

    def found_in(one, other):
        return np.mean([float(cosine_similarity(token[None], other).max()) for token in one[1:-1]])

    scores = Scorer(REFERENCES, "bertscore", **scoring_models).score(CAPTIONS).per_image
    for row, caption in enumerate(CAPTIONS):
        ours, theirs = tokens(caption), list(map(tokens, REFERENCES[row]))
        pairs = [(found_in(ours, each), found_in(each, ours)) for each in theirs if caption]
        expected = np.max([(2 * p * r / (p + r), p, r) for p, r in pairs] or [(0, 0, 0)], 0)
        assert [values[row] for values in scores.values()] == pytest.approx(expected, abs=1e-5)
    assert scores["BERTScore"][4] == pytest.approx(1)


def test_a_picture_is_embedded_once_for_its_content_and_its_model(scoring_models, files, embedded, tmp_path):
    folder = shutil.copytree(scoring_models["siglip_model"], tmp_path / "model")

    def scored():
        scorer = Scorer(None, ["siglip", "clipscore"], images=files, siglip_model=folder, clip_model=folder)
        return scorer.score(CAPTIONS).per_image["SigLIP"].tolist(), scorer.signature()["siglip"]

    first = scored()
    assert scored() == first and embedded == [6]
    Image.new("RGB", (5, 5), "red").save(files[0])
    assert scored()[0][0] != first[0][0] and embedded == [6, 1]
    save_contrastive(folder, seed=1)
    assert scored()[1] != first[1] and embedded == [6, 1, 6]


def test_a_damaged_or_unwritable_cache_changes_no_score(scoring_models, files, tmp_path):
    def scored():
        return Scorer(None, "siglip", images=files, **scoring_models).score(CAPTIONS).metrics

    first, (kept,) = scored(), (tmp_path / "cache").rglob("*.npz")
    content = bytearray(kept.read_bytes())
    content[-200] ^= 0x40
    for damaged in (content, content[:100], b""):
        kept.write_bytes(damaged)
        assert scored() == first
        for other in set((tmp_path / "cache").rglob("*.npz")) - {kept}:
            other.unlink()
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("a file")
    with pytest.warns(UserWarning, match="cannot be kept"):
        assert scored() == first


@pytest.mark.parametrize(
    ("metric", "changed", "named"),
    [
        ("siglip", {"siglip_model": "nobody/nothing"}, "score.siglip_model"),
        ("siglip", {"siglip_model": "bert_model"}, "score.siglip_model"),
        ("bertscore", {"bert_model": "clip_model"}, "score.bert_model"),
        ("bertscore", {"bert_layer": 4}, "3 layers"),
        ("bertscore", {"bert_layer": None}, "score.bert_layer"),
    ],
)
def test_a_model_that_does_not_suit_is_refused(scoring_models, files, metric, changed, named):
    options = scoring_models | {key: scoring_models.get(value, value) for key, value in changed.items()}
    with pytest.raises(InputError, match=named):
        Scorer(REFERENCES, metric, images=files, **options).score(CAPTIONS)


def test_a_model_that_lacks_weights_is_not_given_random_ones(scoring_models, files, tmp_path):
    from safetensors.torch import load_file, save_file

    path = Path(shutil.copytree(scoring_models["clip_model"], tmp_path / "model"), "model.safetensors")
    save_file({key: value for key, value in load_file(path).items() if "text_projection" not in key}, path)
    with pytest.raises(InputError, match="text_projection"):
        Scorer(None, "clipscore", images=files, clip_model=str(path.parent)).score(CAPTIONS)


@pytest.mark.slow
def test_the_real_siglip_prefers_the_true_caption(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    chart = Path(__file__).parents[3] / "docs/sales.png"
    scores = Scorer(None, "siglip", images=[chart] * 2).score(["A bar chart of sales.", "A dog on a beach."])
    true, false = scores.per_image["SigLIP"]
    assert true > 0.05 > 0 > false
