"""`train-xe`: a captioner, by cross-entropy."""

from ...artifacts.checkpoints import CAPTIONER
from ...artifacts.storage.record import Provenance, Record
from ...core.download import Download
from ..engine.consistency import mismatch
from ..engine.stage import Artifact, Input, Stage
from ..fetch import base_downloads
from ..settings.flags import INIT_FROM, Flag
from ..trained.compatibility import check_captioner, check_start
from ..trained.starting_point import starting_digest
from ..training import GIVEN_MODEL, TrainingStage, learned_from, training_flags
from ..workspace import Workspace


class CaptionerFile(Artifact):
    def record(self, workspace: Workspace) -> Record:
        return workspace.captioner(self.name).record

    def check(self, workspace: Workspace, reader: Stage) -> None:
        check_captioner(workspace, workspace.captioner(self.name))


class _Model(Artifact):
    """Whichever models `decode` uses: those that are given, or else the run's best."""

    def digest(self, workspace: Workspace, split: str | None) -> str:
        return "+".join(model.record.digest for model in workspace.captioners())

    def check(self, workspace: Workspace, reader: Stage) -> None:
        for model in workspace.captioners():
            check_captioner(workspace, model)


class TrainXe(TrainingStage):
    """Train the captioner by cross-entropy."""

    output = CaptionerFile("xe", CAPTIONER, "cross-entropy model")
    views = (_Model("model", CAPTIONER, view_of=("xe", "scst")),)
    memory_setting = "xe.micro_batch_size (unset, it is xe.batch_size), decode.batch_size or device_cache"
    flags = (
        Flag("--tags", "model.tags", "BLOCK"),
        Flag("--graph", "model.graph"),
        Flag("--prompt", "model.prompt", "TEXT"),
        *training_flags("xe"),
        INIT_FROM,
    )

    def inputs(self, workspace: Workspace) -> list[Input]:
        needs = workspace.needs
        splits = learned_from(workspace, "dataset", "features", *["graphs"] * ("graphs" in needs))
        return splits + [Input("triples")] * ("tags" in needs)

    def params(self, workspace: Workspace) -> Provenance:
        """Other families' keys are left out, and the inputs tell the splits."""
        shaping = workspace.settings.flat("model", "train_on", *workspace.settings.model.model_extra or ())
        return Provenance(self.schedule(workspace) | shaping, starting_digest(workspace, "xe"))

    def downloads(self, workspace: Workspace) -> list[Download]:
        return base_downloads(workspace)

    def unused(self, workspace: Workspace) -> str | None:
        return GIVEN_MODEL if workspace.settings.files.model else None

    def preflight(self, workspace: Workspace) -> None:
        super().preflight(workspace)
        workspace.family.check(workspace.settings)

    def check(self, workspace: Workspace) -> None:
        super().check(workspace)
        check_start(workspace, features=True)
        own = "graphs" in workspace.needs and not workspace.given("graphs") and workspace.path("mil").exists()
        if own and workspace.graphs().source["mil"] != workspace.detector().record.digest:
            raise mismatch(workspace, "graphs", "mil", "another detector built them")


train_xe = TrainXe()
