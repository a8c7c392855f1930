"""A tuned model in the formats of peft and transformers, which then need no capt."""

from pathlib import Path
from typing import Any

import torch
from peft import get_peft_model
from torch import Tensor, nn

from ..training.state import Weights
from ..vision.hub import quiet_transformers
from .chat import Chat, chat_of
from .config import PretrainedConfig
from .files import Unfit
from .loading import load_model
from .model import Projection, check_base, linear_layers, lora_config
from .vision import image_tokens, probe_inputs


@torch.no_grad()
def save_pretrained(
    folder: Path, config: PretrainedConfig, weights: Weights, generation: dict[str, Any], merged: bool
) -> None:
    """In float32, since bfloat16 would round away much of what merging adds to a weight."""
    check_base(config)
    chat, model = chat_of(config.base), load_model(config.base).float()
    tuned = {name: torch.from_numpy(array) for name, array in weights.items()}
    change = tuned.pop("projection.change", None)
    whole_layers = [] if change is None else [_fold_projection(model, chat, change)]
    model.generation_config.update(**generation)
    with quiet_transformers():
        chat.processor.save_pretrained(folder)
        model.generation_config.save_pretrained(folder)
        if config.lora_rank:
            decoder = model.get_decoder()
            layers = [f"{_name_of(decoder, model)}.{name}" for name in linear_layers(decoder)]
            model = get_peft_model(model, lora_config(config, layers, modules_to_save=whole_layers))
            for name, weight in tuned.items():
                decoder.get_parameter(name.removeprefix("decoder.")).copy_(weight)
            model.peft_config["default"].base_model_name_or_path = config.base
            model.peft_config["default"].revision = config.base_revision
        if not merged:
            model.save_pretrained(folder, save_embedding_layers=False)  # Or it would ask the Hub about them.
        else:
            (model.merge_and_unload() if config.lora_rank else model).save_pretrained(folder)


def _fold_projection(model: Any, chat: Chat, change: Tensor) -> str:
    """Multiplies the last linear layer of the model's own projection by ours. → that layer's name"""
    projection, inputs, run = Projection(len(change)), probe_inputs(chat), list[nn.Linear]()
    projection.change.copy_(change)
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(lambda layer, _: run.append(layer)) for layer in layers]
    wanted = projection(image_tokens(model, inputs))
    for hook in hooks:
        hook.remove()
    if run[-1].out_features == len(change):
        for weight in run[-1].parameters():
            weight.copy_(projection.matrix() @ weight)
        if (image_tokens(model, inputs) - wanted).norm() <= 1e-3 * wanted.norm():
            return _name_of(run[-1], model)
    raise Unfit(
        chat.name,
        "its projection does not end in a linear layer, into which the tuned one could be folded",
        "Export it as a .h5 file, or train with model.tune_projection=false",
    )


def _name_of(module: nn.Module, model: nn.Module) -> str:
    return next(str(name) for name, each in model.named_modules() if each is module)
