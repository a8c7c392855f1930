"""What makes the rows of `caption --out`, and so which files it may go on with."""

import re
from dataclasses import dataclass, replace

from ...artifacts.caption_rows import Row
from ...artifacts.storage.record import Provenance
from ..engine.freshness import differences

_READER = re.compile(r"^reader-[\d.]+")


@dataclass(frozen=True)
class CaptionJob:
    provenance: Provenance
    """All that shapes a row, apart from its image."""
    narrower: Provenance | None = None
    """That of a job which makes the same rows of some pictures, and passes over the rest."""
    open_row: Row | None = None
    """What that job says of a picture that it passes over."""

    def written(self, as_json: bool) -> "CaptionJob":
        """`metadata.jsonl` has only captions, and so is no `--json`."""

        def in_format(made: Provenance) -> Provenance:
            return Provenance(made.settings | {"--json": as_json}, made.inputs)

        narrower = self.narrower and in_format(self.narrower)
        return replace(self, provenance=in_format(self.provenance), narrower=narrower)

    def unlike(self, recorded: Provenance) -> list[str]:
        """Why it cannot go on with a file that has this record. Empty if it can.

        Another version of the reader is no reason: people keep such files for years, with their edits.
        """
        if (ours := _reader_of(self.provenance)) and (model := recorded.inputs.get("model")):
            recorded = replace(recorded, inputs=recorded.inputs | {"model": _READER.sub(ours, model)})
        is_narrower = self.narrower is not None and recorded.inputs == self.narrower.inputs
        wanted = self.narrower if self.narrower and is_narrower else self.provenance
        # A model that had yet to be downloaded is not known to have changed.
        unknown = {name: None for name, digest in recorded.inputs.items() if digest is None}
        return differences(recorded, Provenance(wanted.settings, wanted.inputs | unknown))

    def has_other_reader(self, recorded: Provenance) -> bool:
        return _reader_of(recorded) != _reader_of(self.provenance)


def _reader_of(made: Provenance) -> str | None:
    found = _READER.match(made.inputs.get("model") or "")
    return found[0] if found else None
