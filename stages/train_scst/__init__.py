"""`train-scst`: the cross-entropy model, tuned on a reward by self-critical training."""

from contextlib import suppress

from ...artifacts.checkpoints import CAPTIONER
from ...artifacts.storage.record import Provenance
from ...core.download import Download
from ...core.errors import InputError
from ..engine.stage import Input
from ..fetch import base_downloads
from ..rewards import OF_PICTURES, REWARDS
from ..score.models import check_has_pictures, downloads_of, folder_digests
from ..settings.flags import MODEL, Flag
from ..train_xe import CaptionerFile
from ..training import TrainingStage, learned_from, training_flags
from ..workspace import Workspace


def _of_pictures(workspace: Workspace) -> list[str]:
    return [name for name in workspace.settings.scst.weights if name in OF_PICTURES]


class TrainScst(TrainingStage):
    """Tune the captioner on CIDEr-D, or another reward, by self-critical training."""

    output = CaptionerFile("scst", CAPTIONER, "self-critical model")
    memory_setting = "scst.micro_batch_size (unset, it is scst.batch_size), decode.batch_size or device_cache"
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
        by_models = _of_pictures(workspace)
        settings = self.schedule(workspace) | weights | workspace.settings.score.models(by_models)
        return Provenance(settings, folder_digests(workspace, by_models))

    def check_dataset(self, workspace: Workspace) -> None:
        super().check_dataset(workspace)
        if _of_pictures(workspace):
            check_has_pictures(workspace, workspace.entries("train"), "reward")

    def preflight(self, workspace: Workspace) -> None:
        super().preflight(workspace)
        for name in workspace.settings.scst.weights.keys() - REWARDS.builtins.keys():
            REWARDS.load(name)

    def downloads(self, workspace: Workspace) -> list[Download]:
        return base_downloads(workspace) + downloads_of(workspace, _of_pictures(workspace))

    def unused(self, workspace: Workspace) -> str | None:
        return None if workspace.settings.scst.epochs else "scst.epochs is 0"

    def skipped(self, workspace: Workspace) -> bool:
        """A given model is used as it is, and tuned only on request."""
        return bool(workspace.settings.files.model) or super().skipped(workspace)


train_scst = TrainScst()
