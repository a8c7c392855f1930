"""A pretrained language model that reads cached image tokens, with LoRA (Hu et al. 2021) on its layers.

An image has one sequence: its prompt, and then the tokens of all its captions, samples or beams. A mask
lets each token see the prompt and its own caption. So the prompt is computed once, and its keys and values
are never copied for a beam.
"""

import inspect
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from transformers import DynamicCache

from ..errors import InputError
from ..hardware import Hardware
from ..models.captioner import Captioner, Predictions
from ..models.layers.layout import PackedCaptions, Rows, joined
from ..models.weights import trainable_parameters
from ..vision.regions import Regions
from .cache import Placing, RoomyCache, SharedCache
from .chat import Prompt, chat_of
from .config import PretrainedConfig
from .files import weights_digest
from .loading import load_language_model

_TOKENS_AT_ONCE = {torch.bfloat16: 1000, torch.float32: 600}
"""In a pass of training. With SmolVLM-256M, so many keep about 2 GB for the backward pass."""
_LONGEST_UNFUSED = 300
"""Plain attention keeps a weight for every pair of tokens."""


class TokenBatch(NamedTuple):
    tokens: Tensor  # (images, image tokens, width)

    @classmethod
    def of(cls, images: Sequence[Regions]) -> "TokenBatch":
        return cls(joined(image.features[None] for image in images))

    def padded(self) -> "TokenBatch":
        return self

    @property
    def size(self) -> int:
        return len(self.tokens)

    @property
    def device(self) -> torch.device:
        return self.tokens.device


class Projection(nn.Module):
    """A linear map of the image tokens that starts as the identity. Export folds it into the model's own."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Parameter(torch.zeros(width, width))

    def matrix(self) -> Tensor:
        width = len(self.change)  # Scaled, it bears the learning rate of LoRA.
        return torch.eye(width, device=self.change.device) + self.change / math.sqrt(width)

    def forward(self, tokens: Tensor) -> Tensor:
        with torch.autocast(tokens.device.type, enabled=False):  # bfloat16 would round the diagonal to 1
            return tokens.float() @ self.matrix().T


class PretrainedCaptioner(Captioner):
    static_shapes = True
    prompt_ids: Tensor
    image_places: Tensor
    prompt_visible: Tensor

    def __init__(self, model: Any, prompt: Prompt) -> None:
        super().__init__()
        self.decoder, self.head = model.get_decoder(), model.get_output_embeddings()
        self.projection: nn.Module = nn.Identity()
        arguments = inspect.signature(self.decoder.forward).parameters
        self._cache_argument = "cache" if "cache" in arguments else "past_key_values"  # It was renamed.
        limits = (
            getattr(self.decoder.config, key, None) for key in ("sliding_window", "max_position_embeddings")
        )
        self._reach = min(filter(None, limits), default=math.inf)
        both_ways = prompt.both_ways & ("token_type_ids" in inspect.signature(model.forward).parameters)
        causal = torch.ones(len(prompt.ids), len(prompt.ids), dtype=torch.bool).tril()
        self.register_buffer("prompt_visible", causal | both_ways[:, None] & both_ways, persistent=False)
        self.register_buffer("prompt_ids", prompt.ids.masked_fill(prompt.is_image, 0), persistent=False)
        self.register_buffer("image_places", prompt.is_image.nonzero()[:, 0], persistent=False)

    @classmethod
    def load(cls, config: PretrainedConfig) -> Self:
        check_base(config)
        model = cls(load_language_model(config.base), chat_of(config.base).prompt(config.prompt))
        if config.lora_rank:
            from peft import inject_adapter_in_model  # It takes seconds to import.

            inject_adapter_in_model(lora_config(config, linear_layers(model.decoder)), model.decoder)
            for weight in trainable_parameters(model).values():
                weight.data = weight.data.float()
        if config.tune_projection:
            model.projection = Projection(model.head.in_features)
        return model

    def trainable_state(self) -> dict[str, Tensor]:
        return {name: weight.detach() for name, weight in self.named_parameters() if weight.requires_grad}

    def to_hardware(self, hardware: Hardware) -> Self:
        """Autocast would convert the frozen weights anew for every token."""
        for weight in [weight for weight in self.parameters() if not weight.requires_grad]:
            weight.data = weight.data.to(hardware.device, hardware.dtype)
        for layer in [layer for layer in self.modules() if hasattr(layer, "cast_input_dtype_enabled")]:
            vars(layer)["cast_input_dtype_enabled"] = False  # peft casts to float32 what autocast casts back
        return self.to(hardware.device)

    def images_at_once(self, tokens: int) -> int:
        return max(_TOKENS_AT_ONCE[self.head.weight.dtype] // (len(self.prompt_ids) + tokens), 1)

    def encode(self, images: TokenBatch) -> Tensor:
        """→ the prompt's embeddings (images, prompt length, width)"""
        words = self._embed(self.prompt_ids).expand(images.size, -1, -1)
        return words.index_copy(1, self.image_places, self.projection(images.tokens).to(words.dtype))

    def logits(self, memory: Tensor, captions: PackedCaptions) -> Predictions:
        (count, prompt, _), firsts = memory.shape, captions.sizes[0]
        self._check_reach(prompt + len(captions.sizes) - 1)
        slots = captions.slots
        images = slots // captions.rows.per_image
        # The prompt's last token predicts each caption's first, so `bos` takes no place.
        if room := captions.rows.room:
            each = captions.rows.per_image
            places, longest = ((captions.steps - 1) * each + slots % each)[firsts:], (room - 1) * each
        else:
            places = _places_among(images[firsts:], count)
            longest = int(places.max()) + 1 if len(places) else 0
        cells, length = (images[firsts:], places), _rounded_up(prompt + longest, 16) - prompt

        def grid(values: Tensor, padding: int) -> Tensor:
            return values.new_full((count, length), padding).index_put(cells, values[firsts:])

        ids, owners, steps = grid(captions.inputs, 0), grid(slots, -1), grid(captions.steps, 1)
        visible = self.prompt_visible.new_zeros(count, prompt + length, prompt + length)
        visible[:, :prompt, :prompt], visible[:, prompt:, :prompt] = self.prompt_visible, True
        visible[:, prompt:, prompt:] = (owners[:, :, None] == owners[:, None]).tril()
        positions = torch.cat([self._prompt_positions(count), prompt - 1 + steps], 1)
        tokens = torch.cat([memory, self._embed(ids)], 1)
        with self._attention_for(tokens):
            hidden = self._decode(tokens, positions, visible, None)
        columns = torch.cat([places.new_full((firsts,), prompt - 1), prompt + places])
        return Predictions(self._words(hidden[images, columns], 64))

    def start(self, memory: Tensor, rows: Rows) -> SharedCache | RoomyCache:
        (count, prompt, _), past = memory.shape, DynamicCache()
        visible = self.prompt_visible.new_ones(len(rows.slots), prompt)
        if not rows.room:
            return SharedCache(past, torch.arange(count, device=memory.device), visible, 0)
        self._check_reach(prompt + rows.room - 1)
        after_prompt, more = self._read_prompt(memory, past), rows.room * rows.per_image
        layers: list[Any] = past.layers
        held = tuple((pad(each.keys, (0, 0, 0, more)), pad(each.values, (0, 0, 0, more))) for each in layers)
        return RoomyCache(held, after_prompt, pad(visible, (0, more)), rows.slots.new_zeros(1))

    def _read_prompt(self, memory: Tensor, past: DynamicCache) -> Tensor:
        visible = self.prompt_visible.expand(len(memory), -1, -1)
        return self._decode(memory, self._prompt_positions(len(memory)), visible, past)[:, -1]

    def step(self, memory: Tensor, rows: Rows, cache: Any, tokens: Tensor) -> tuple[Tensor, Any]:
        return (self._static_step if rows.room else self._packed_step)(memory, rows, cache, tokens)

    def _static_step(
        self, memory: Tensor, rows: Rows, cache: RoomyCache, tokens: Tensor
    ) -> tuple[Tensor, Any]:
        """The first is run like any other. But the prompt has given its result, and no later one sees it."""
        (count, prompt, _), each, device = memory.shape, rows.per_image, tokens.device
        places = prompt + cache.step * each + torch.arange(each, device=device)
        itself = places[rows.slots % each, None] == torch.arange(cache.visible.shape[1], device=device)
        visible, past = cache.visible | itself, Placing(cache.keys_and_values, places)
        positions = (prompt - 1 + cache.step).expand(count, each)
        hidden = self._decode(
            self._embed(tokens.view(count, each)), positions, visible.view(count, each, -1), past
        )
        hidden = torch.where(cache.step == 0, cache.after_prompt[:, None], hidden)
        visible = torch.where(cache.step == 0, cache.visible, visible)
        return self._words(hidden.flatten(0, 1), 8), RoomyCache(
            tuple(past.held), cache.after_prompt, visible, cache.step + 1
        )

    def _packed_step(
        self, memory: Tensor, rows: Rows, cache: SharedCache, tokens: Tensor
    ) -> tuple[Tensor, Any]:
        prompt, past = memory.shape[1], cache.keys_and_values
        self._check_reach(prompt + cache.steps)
        if not cache.steps:
            return self._words(self._read_prompt(memory, past), 8)[rows.images], cache._replace(steps=1)
        images = rows.images.unique()
        if len(images) < len(cache.images):
            past.batch_select_indices(torch.searchsorted(cache.images, images))
        sequences = torch.searchsorted(images, rows.images)
        places = _places_among(sequences, len(images))
        cells, width = (sequences, places), int(places.max()) + 1
        itself = torch.eye(width, dtype=torch.bool, device=tokens.device)
        earlier = cache.visible.new_zeros(len(images), width, cache.visible.shape[1])
        visible = torch.cat([earlier.index_put(cells, cache.visible), itself.expand(len(images), -1, -1)], 2)
        ids = tokens.new_zeros(len(images), width).index_put(cells, tokens)
        hidden = self._decode(self._embed(ids), torch.full_like(ids, prompt - 1 + cache.steps), visible, past)
        return self._words(hidden[cells], 8), SharedCache(past, images, visible[cells], cache.steps + 1)

    def reorder(self, cache: SharedCache | RoomyCache, parents: Tensor) -> SharedCache | RoomyCache:
        return cache._replace(visible=cache.visible[parents])

    def _check_reach(self, tokens: int) -> None:
        """Every layer gets the same mask, which is wrong for one whose window has begun to slide."""
        if tokens > self._reach:
            raise InputError(
                f"This model attends to {self._reach:,} tokens, of which the picture and the prompt take "
                f"{len(self.prompt_ids):,}. Shorten the prompt, or lower --max-length or model.max_length."
            )

    @contextmanager
    def _attention_for(self, tokens: Tensor) -> Iterator[None]:
        """On a CPU in bfloat16, the fused kernel's backward pass is far slower than plain products."""
        is_slow = tokens.is_cpu and tokens.dtype == torch.bfloat16 and tokens.shape[1] <= _LONGEST_UNFUSED
        if not is_slow or torch.compiler.is_compiling():
            yield
            return
        with ExitStack() as undo:
            undo.callback(self.decoder.set_attn_implementation, self.decoder.config._attn_implementation)
            self.decoder.set_attn_implementation("eager")
            yield

    def _words(self, hidden: Tensor, multiple: int) -> Tensor:
        logits: Tensor = self.head(pad(hidden, (0, 0, 0, _rounded_up(len(hidden), multiple) - len(hidden))))
        return logits[: len(hidden)]

    def _embed(self, ids: Tensor) -> Tensor:
        embeddings: Tensor = self.decoder.get_input_embeddings()(ids)
        return embeddings

    def _prompt_positions(self, count: int) -> Tensor:
        return torch.arange(len(self.prompt_ids), device=self.prompt_ids.device).expand(count, -1)

    def _decode(
        self, tokens: Tensor, positions: Tensor, visible: Tensor, past: DynamicCache | None
    ) -> Tensor:
        """(images, tokens, width) → the same. `visible` is (images, tokens, tokens so far)."""
        mask = torch.where(visible, 0.0, torch.finfo(tokens.dtype).min).to(tokens.dtype)[:, None]
        hidden: Tensor = self.decoder(
            inputs_embeds=tokens,
            position_ids=positions,
            attention_mask=mask,
            use_cache=past is not None,
            **{self._cache_argument: past},
        ).last_hidden_state
        return hidden


def check_base(config: PretrainedConfig) -> None:
    if config.base_digest not in (None, weights_digest(config.base)):
        revision = f" (revision {config.base_revision})" if config.base_revision else ""
        raise InputError(
            f"This model was tuned from other weights{revision} than {config.base} has here. Get those, "
            "and name their folder with --set features.encoder=pretrained:DIR."
        )


def _rounded_up(size: int, multiple: int) -> int:
    """oneDNN builds and keeps a kernel for each shape that it meets, which costs time and memory."""
    return -(-size // multiple) * multiple


def _places_among(groups: Tensor, count: int) -> Tensor:
    """For each item, how many earlier ones are in its group."""
    members = groups[:, None] == torch.arange(count, device=groups.device)
    return members.cumsum(0)[members] - 1


def linear_layers(decoder: nn.Module) -> list[str]:
    return [name for name, layer in decoder.named_modules() if isinstance(layer, nn.Linear)]


def lora_config(config: PretrainedConfig, layers: list[str], **more: Any) -> Any:
    from peft import LoraConfig

    rank, alpha = config.lora_rank, config.lora_alpha
    return LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=config.dropout, target_modules=layers, **more)
