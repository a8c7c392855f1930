"""The two ways to run a model.

A CPU is fastest on real tokens only, so there a batch is packed, and shrinks as its captions end. An
accelerator is fastest if it is never asked for a size, and if the same kernels can be replayed. There a batch
is padded to one of a few sizes, and each step can be compiled.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, ParamSpec, TypeVar, cast

import torch

from ..errors import CaptError, first_line
from ..text.tokenizer import Tokenizer
from .captioner import Decoder, Images
from .layers.layout import PackedCaptions, PerImage, bucket

P = ParamSpec("P")
T = TypeVar("T")

_MOST_SHAPES, _USUAL_CAPTIONS = 256, 5


@dataclass(frozen=True)
class Execution:
    static: bool = False
    backend: str | Callable[..., Any] | None = None
    """That of `torch.compile`, if steps are compiled. They can be only with static shapes."""
    look_every: int = 4
    """With static shapes: after so many tokens, search asks the device whether all captions have ended."""

    @classmethod
    def of(
        cls, models: Iterable[Decoder], device: torch.device, static: bool | Literal["auto"], compile: bool
    ) -> "Execution":
        wanted = (compile or device.type != "cpu") if static == "auto" else static
        able = all(model.static_shapes for model in models)
        return cls(True, "inductor" if compile else None) if wanted and able else cls()

    def images(self, images: Images) -> Images:
        return cast(Any, images).padded() if self.static else images

    def evened(self, images: PerImage) -> PerImage:
        """With static shapes, empty captions make up each image's number."""
        most = max(map(len, images)) if self.static else 0
        most = bucket(most) if most > _USUAL_CAPTIONS else most
        return [[*captions, *[()] * (most - len(captions))] for captions in images]

    def captions(self, images: PerImage, tokenizer: Tokenizer) -> PackedCaptions:
        if not self.static:
            return PackedCaptions.of(images, tokenizer.bos)
        steps = min(bucket(_longest(images)), tokenizer.max_length + 1)
        return PackedCaptions.padded(self.evened(images), tokenizer.bos, steps)

    def most_tokens(self, images: PerImage) -> int:
        """About how many places one image's captions may take in a batch."""
        if self.static:
            return max(map(len, images)) * bucket(_longest(images))
        return max(sum(map(len, captions)) for captions in images)

    def compiled(self, step: Callable[P, T]) -> Callable[P, T]:
        return cast(Callable[P, T], _compiled(step, self.backend)) if self.backend else step

    def begin_batch(self) -> None:
        """From here on, CUDA graphs may write over what compiled steps have returned so far."""
        if self.backend:
            torch.compiler.cudagraph_mark_step_begin()

    def __str__(self) -> str:
        return "compiled" if self.backend else "static shapes" if self.static else "packed"


PACKED = Execution()


def _longest(images: PerImage) -> int:
    return max(len(caption) for captions in images for caption in captions)


@cache
def _compiled(step: Callable[..., Any], backend: str | Callable[..., Any]) -> Callable[..., Any]:
    from torch._dynamo import config, exc  # They take a second to import.
    from torch._functorch import config as autograd_config

    with_graphs = backend == "inductor" and torch.cuda.is_available()
    mode = "reduce-overhead" if with_graphs else None
    fast = torch.compile(step, fullgraph=True, dynamic=False, backend=backend, mode=mode)
    limits: Any = config.patch(recompile_limit=_MOST_SHAPES)
    as_trained: Any = autograd_config.patch(backward_pass_autocast="off")

    def run(*arguments: Any) -> Any:
        try:
            with limits, as_trained:
                return fast(*arguments)
        except (exc.TorchDynamoException, exc.FailOnRecompileLimitHit) as error:
            raise CaptError(f"torch.compile failed ({first_line(error)}). Set compile=false.") from error

    return run
