"""Image-text-to-text models with tiny random weights, saved as transformers saves the real ones."""

import pytest

TEXT = [
    "User: Describe this image in one short sentence. Assistant: A dog runs.",
    "a red circle above a blue square left of a green triangle below a yellow cross, right of it.",
]
SIZES = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
TOWER = SIZES | {"num_hidden_layers": 1, "image_size": 32, "patch_size": 8}
TEMPLATE = (
    "<s>{% for turn in messages %}{{ turn.role | capitalize }}: {% for part in turn.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}<end_of_utterance>\n{% endfor %}"
    "{% if add_generation_prompt %}Assistant:{% endif %}"
)
SPECIAL = [
    "<pad>",
    "<s>",
    "</s>",
    "<image>",
    "<end_of_utterance>",
    "<fake_token_around_image>",
    "<global-img>",
]


def _tokenizer(**named):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
    from transformers import PreTrainedTokenizerFast

    pieces = Tokenizer(models.BPE())
    pieces.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    pieces.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    pieces.train_from_iterator(
        TEXT, trainers.BpeTrainer(special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False)
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=pieces,
        pad_token="<pad>",
        bos_token="<s>",
        eos_token="</s>",
        extra_special_tokens=named,
    )


def _text(kind, tokenizer, **more):
    """The vocabulary has three ids that stand for nothing, as padded ones do."""
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, "vocab_size": len(tokenizer) + 3}
    shape = SIZES | {"num_hidden_layers": 2, "num_key_value_heads": 1, "head_dim": 8}
    return {"model_type": kind, "initializer_range": 0.3} | ids | shape | more


def _smolvlm(t, tokenizer):
    pictures = t.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    processor = t.Idefics3Processor(pictures, tokenizer, image_seq_len=4, chat_template=TEMPLATE)
    text = _text("llama", tokenizer)
    return processor, t.Idefics3Config(
        vision_config=TOWER, text_config=text, scale_factor=2, image_token_id=3, pad_token_id=0
    )


def _llava(t, tokenizer, kind="Llava", text=None, **more):
    sides = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
    pictures = (t.LlavaNextImageProcessor if more else t.CLIPImageProcessor)(**sides, **more)
    processor = getattr(t, f"{kind}Processor")(
        pictures,
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=TEMPLATE,
    )
    tower, text = TOWER | {"model_type": "clip_vision_model"}, text or _text("llama", tokenizer)
    return processor, getattr(t, f"{kind}Config")(
        vision_config=tower, text_config=text, image_token_index=3, vision_feature_layer=-1, **more
    )


def save_contrastive(folder, kind="siglip", seed=0, projection=12):
    """A SigLIP or a CLIP, whose weights are large enough to tell pictures apart."""
    import torch
    import transformers as t

    torch.manual_seed(seed)
    tokenizer = _tokenizer()
    text = SIZES | {"num_hidden_layers": 1, "vocab_size": len(tokenizer), "max_position_embeddings": 24}
    ids = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    config = t.AutoConfig.for_model(
        kind, vision_config=TOWER, text_config=text | ids, projection_dim=projection
    )
    network = t.AutoModel.from_config(config)
    for weight in (each for each in network.parameters() if each.ndim > 1):
        torch.nn.init.normal_(weight, std=0.5)
    network.save_pretrained(folder)
    t.SiglipProcessor(t.SiglipImageProcessor(size={"height": 32, "width": 32}), tokenizer).save_pretrained(
        folder
    )
    return folder


def _paligemma(t, tokenizer):
    """It has no chat template, and its prompt attends both ways."""
    pictures = t.SiglipImageProcessor(size={"height": 32, "width": 32})
    pictures.image_seq_length = 16
    processor = t.PaliGemmaProcessor(pictures, tokenizer)
    tower = TOWER | {"model_type": "siglip_vision_model", "vision_use_head": False}
    text = _text("gemma", processor.tokenizer)
    return processor, t.PaliGemmaConfig(
        vision_config=tower, text_config=text, image_token_index=3, projection_dim=16, hidden_size=16
    )


def _gemma(t, _):
    """Its image tokens attend both ways, and its first layer has a window of 64 tokens."""
    words = _tokenizer(image_token="<image>", boi_token="<boi>", eoi_token="<eoi>")
    pictures, template = (
        t.Gemma3ImageProcessor(size={"height": 32, "width": 32}),
        TEMPLATE.replace("<image>", "<boi>"),
    )
    text = _text("gemma3_text", words, sliding_window=64, layer_types=["sliding_attention", "full_attention"])
    config = t.Gemma3Config(text_config=text, vision_config=TOWER, mm_tokens_per_image=4, image_token_index=3)
    return t.Gemma3Processor(pictures, words, chat_template=template, image_seq_length=4), config


def _internvl(t, _):
    """Its processor tiles a picture unless each call says otherwise."""
    marks = {"start_image_token": "<img>", "end_image_token": "</img>", "video_token": "<video>"}
    words, pictures = (
        _tokenizer(context_image_token="<image>", **marks),
        t.GotOcr2ImageProcessor(size={"height": 32, "width": 32}),
    )
    processor = t.InternVLProcessor(pictures, words, t.InternVLVideoProcessor(), 4, chat_template=TEMPLATE)
    tower = TOWER | {"image_size": [32, 32], "patch_size": [8, 8]}
    return processor, t.InternVLConfig(
        vision_config=tower, text_config=_text("qwen2", words), image_token_id=3
    )


KINDS = {
    "gemma": _gemma,
    "internvl": _internvl,
    "smolvlm": _smolvlm,
    "llava": _llava,
    "paligemma": _paligemma,
    # These do not fit.
    "tiled": lambda t, words: _llava(t, words, "LlavaNext", image_grid_pinpoints=[[32, 96], [64, 64]]),
    "recurrent": lambda t, words: _llava(
        t, words, text=_text("lfm2", words, layer_types=["conv", "full_attention"], block_multiple_of=8)
    ),
}


def save_tiny_model(folder, kind="smolvlm", seed=0):
    import torch
    import transformers

    from capt.core.vision.hub import quiet_transformers

    with quiet_transformers(), torch.random.fork_rng([]):
        processor, config = KINDS[kind](transformers, _tokenizer())
        torch.manual_seed(seed)
        model = transformers.AutoModelForImageTextToText.from_config(config)
        for weight in [weight for weight in model.parameters() if not weight.any() or weight.ndim > 1]:
            torch.nn.init.normal_(weight, std=0.3)
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """`tiny_model(kind)` is the folder of one. Copy it before you change it."""
    made = {}

    def folder(kind="smolvlm"):
        if kind not in made:
            made[kind] = save_tiny_model(tmp_path_factory.mktemp(kind), kind)
        return made[kind]

    return folder


def save_bert(folder):
    import torch
    import transformers as t
    from tokenizers.processors import TemplateProcessing

    torch.manual_seed(0)
    tokenizer = _tokenizer()
    marks = TemplateProcessing(single="<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)])
    tokenizer.backend_tokenizer.post_processor = marks
    sizes = SIZES | {"num_hidden_layers": 3, "vocab_size": len(tokenizer), "max_position_embeddings": 40}
    t.BertForMaskedLM(t.BertConfig(**sizes, initializer_range=0.5)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def _scoring_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scoring")
    models = {f"{kind}_model": save_contrastive(folder / kind, kind) for kind in ("clip", "siglip")}
    return {key: str(path) for key, path in (models | {"bert_model": save_bert(folder / "bert")}).items()}


@pytest.fixture
def scoring_models(_scoring_models, tmp_path, monkeypatch):
    """The options of the metrics that have a model. Their cache is `tmp_path / "cache"`."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    return _scoring_models | {"bert_layer": 2}
