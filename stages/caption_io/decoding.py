"""How many captions `caption` gives an image, and which settings then count."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from ...core.errors import InputError, listing

RUNNING = {"device", "precision", "static_shapes", "compile", "workers", "features.batch_size"}
WRITING = {"decode.prompt", "decode.max_length", "decode.no_repeat"}
SEARCHING, SAMPLING = {"decode.beam", "decode.length_penalty"}, {"seed"}
_MOST_CAPTIONS = 1000


@dataclass(frozen=True)
class Decoding:
    """How many captions an image gets, and how. The beam and repeat blocking are the settings `decode.*`."""

    n_best: int = 1
    samples: int = 0
    temperature: float = 1.0
    top_p: float = 1.0

    def __post_init__(self) -> None:
        rules = {
            f"--n-best must be from 1 to {_MOST_CAPTIONS:,}": 1 <= self.n_best <= _MOST_CAPTIONS,
            f"--samples must be from 0 to {_MOST_CAPTIONS:,}": 0 <= self.samples <= _MOST_CAPTIONS,
            "--temperature must be from 0.001 to 1,000": 1e-3 <= self.temperature <= 1e3,
            "--top-p must be above 0, and at most 1": 1e-30 < self.top_p <= 1,
            "--n-best searches and --samples draws: give one of them": not self.samples or self.n_best == 1,
            "--temperature and --top-p shape sampling: give --samples too": self.samples
            or self.temperature == self.top_p == 1,
        }
        for rule, kept in rules.items():
            if not kept:
                raise InputError(f"{rule}.")

    @property
    def flags(self) -> dict[str, float]:
        return {f"--{name.replace('_', '-')}": value for name, value in asdict(self).items()}

    @property
    def given_flags(self) -> dict[str, float]:
        return {flag: value for flag, value in self.flags.items() if value != Decoding().flags[flag]}


def check_heeded(keys: Collection[str], also: Collection[str], decoding: Decoding | None) -> None:
    """Refuses settings that would change nothing, with this decoding or else with any."""
    if idle := sorted({*keys} - {*also} - RUNNING - WRITING - SEARCHING - SAMPLING):
        raise InputError(f"{listing(idle)} would have no effect on this model's captions. Leave it out.")
    if decoding and decoding.samples and (idle := sorted(SEARCHING.intersection(keys))):
        raise InputError(f"{listing(idle)} would have no effect, since --samples does not search.")
    if decoding and not decoding.samples and "seed" in keys:
        raise InputError("--seed would have no effect, since search draws nothing. Give --samples too.")
