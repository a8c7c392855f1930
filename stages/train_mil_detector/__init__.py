"""`train-mil-detector`: regions and triples → the relationship detector."""

from ...artifacts.checkpoints import DETECTOR
from ...artifacts.storage.record import Provenance, Record
from ...core.download import Download
from ...core.vision.hub import from_hub
from ..engine.stage import Artifact, Input, Stage
from ..settings.flags import INIT_FROM
from ..trained.compatibility import check_source, check_start
from ..trained.contrastive import contrastive_model, retrieves
from ..trained.starting_point import starting_digest
from ..training import GIVEN_MODEL, TrainingStage, learned_from, training_flags
from ..workspace import Workspace


class _Detector(Artifact):
    def record(self, workspace: Workspace) -> Record:
        return workspace.detector().record

    def check(self, workspace: Workspace, reader: Stage) -> None:
        check_source(workspace, workspace.path(self.name), workspace.detector().card.source)


class TrainMilDetector(TrainingStage):
    """Learn the predicates of region pairs from captions alone."""

    output = _Detector("mil", DETECTOR, "detector")
    memory_setting = "mil.micro_batch_size (unset, it is mil.batch_size)"
    flags = (*training_flags("mil"), INIT_FROM)

    def inputs(self, workspace: Workspace) -> list[Input]:
        return [*learned_from(workspace, "features"), Input("triples")]

    def params(self, workspace: Workspace) -> Provenance:
        indexed = {"graphs.choice": "retrieved"} if retrieves(workspace) else {}
        return Provenance(self.schedule(workspace) | indexed, starting_digest(workspace, "mil"))

    def unused(self, workspace: Workspace) -> str | None:
        if workspace.settings.files.model:
            return GIVEN_MODEL
        if "graphs" not in workspace.needs:
            return "the model reads no graph"
        return "the graphs are given" if workspace.settings.files.graphs else None

    def downloads(self, workspace: Workspace) -> list[Download]:
        def load() -> object:
            from ...core.vision.contrastive import load_contrastive

            return load_contrastive(contrastive_model(workspace), "features.encoder")

        return [from_hub(contrastive_model(workspace), load)] if retrieves(workspace) else []

    def preflight(self, workspace: Workspace) -> None:
        super().preflight(workspace)
        if retrieves(workspace):
            contrastive_model(workspace)

    def check(self, workspace: Workspace) -> None:
        super().check(workspace)
        check_start(workspace, features=True)


train_mil_detector = TrainMilDetector()
