"""`train-scst`: the cross-entropy model, tuned on a reward by self-critical training."""

from contextlib import suppress

from ...artifacts.checkpoints import CAPTIONER
from ...artifacts.storage.record import Provenance
from ...core.download import Download
from ...core.errors import InputError
from ..engine.stage import Input
from ..fetch import base_downloads
from ..rewards import REWARDS
from ..settings.flags import MODEL, Flag
from ..train_xe import CaptionerFile
from ..training import TrainingStage, learned_from, training_flags
from ..workspace import Workspace


class TrainScst(TrainingStage):
    """Tune the captioner on CIDEr-D, or another reward, by self-critical training."""

    output = CaptionerFile("scst", CAPTIONER, "self-critical model")
    memory_setting = "scst.micro_batch_size (unset, it is scst.batch_size) or decode.batch_size"
    flags = (Flag("--baseline", "scst.baseline", "NAME"), *training_flags("scst"), MODEL)

    def inputs(self, workspace: Workspace) -> list[Input]:
        settings = workspace.settings
        needs, charts = workspace.needs, bool(settings.scst.claims or settings.scst.labels)
        with suppress(InputError):
            needs = workspace.captioner("xe").spec.needs
        return [
            Input("xe"),
            *learned_from(
                workspace, "dataset", "features", *["graphs"] * ("graphs" in needs), *["charts"] * charts
            ),
        ]

    def params(self, workspace: Workspace) -> Provenance:
        added = workspace.settings.scst.rewards
        weights = {f"scst.rewards.{name}": weight for name, weight in added.items() if weight}
        return Provenance(self.schedule(workspace) | weights)

    def preflight(self, workspace: Workspace) -> None:
        for name in workspace.settings.scst.weights.keys() - REWARDS.builtins.keys():
            REWARDS.load(name)

    def downloads(self, workspace: Workspace) -> list[Download]:
        return base_downloads(workspace)

    def unused(self, workspace: Workspace) -> str | None:
        return None if workspace.settings.scst.epochs else "scst.epochs is 0"

    def skipped(self, workspace: Workspace) -> bool:
        """A given model is used as it is, and tuned only on request."""
        return bool(workspace.settings.files.model) or super().skipped(workspace)


train_scst = TrainScst()
