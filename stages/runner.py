"""`capt run` and `capt status`: the state of every stage, and the running of those that are due."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..artifacts.checkpoints import state_path
from ..artifacts.dataset import SPLITS
from ..core.errors import InputError, listing
from ..core.metrics.scorer import check_can_run
from ..core.progress import QUIET, SILENT, Progress
from ..core.text.stanza_models import model_files
from .catalog import STAGES, Stage, pipeline, read_record
from .consistency import MADE_FROM, check_images, incomplete
from .destination import check_destination
from .freshness import State, Verdict, assess, describe, open_shards, outdated_images
from .job import Outcome
from .origins import lexicon_of, prepare_origin
from .prepare import build_dataset
from .selection import captioned, listed
from .stage import refusal, run_stage
from .workspace import Workspace


def status(workspace: Workspace, until: str | None = None) -> list[Verdict]:
    """Each stage's state, counting what the stages before it are about to change."""
    return plan(workspace, until)[0]


def plan(workspace: Workspace, until: str | None) -> tuple[list[Verdict], Workspace]:
    verdicts: dict[str, Verdict] = {}
    outdated: dict[str, list[str]] = {}
    for stage in _stages(workspace, until):
        if stage.name == "score" and _uncaptioned(workspace):
            continue
        if _is_given(workspace, stage):
            verdict = Verdict(stage, "given", [str(workspace.path(stage.output))])
            outdated |= _outdated_in_given(workspace, stage.output, verdicts)
        else:
            verdict = _with_upstream(workspace, assess(workspace, stage), verdicts)
            verdict = _with_given(workspace, verdict, outdated)
        if stage.name == "prepare" and verdict.due:
            # Preparing is cheap, so do it in memory and see exactly what the new dataset changes.
            with suppress(InputError):
                dataset = build_dataset(workspace.settings.data, prepare_origin(workspace), SILENT)
                workspace, verdict = (
                    replace(workspace, expected_dataset=dataset),
                    replace(verdict, changes=frozenset()),
                )
        verdicts[stage.output] = verdict
    return list(verdicts.values()), workspace


def _stages(workspace: Workspace, until: str | None) -> list[Stage]:
    stages = pipeline(workspace)
    names = [stage.name for stage in stages]
    if until is not None and until not in names:
        problem = "These settings have no use for" if until in STAGES else "There is no stage"
        raise InputError(f"{problem} {until}. Choose from {', '.join(names)}.")
    return stages[: names.index(until) + 1] if until else stages


def _uncaptioned(workspace: Workspace) -> bool:
    """Images without references, such as a test server's, are captioned and not scored."""
    with suppress(InputError):
        return not any(entry.captions for entry in workspace.entries(workspace.selection))
    return False


def _is_given(workspace: Workspace, stage: Stage) -> bool:
    if stage.name == "prepare" and not workspace.settings.data.sources and workspace.path("dataset").exists():
        return True
    return workspace.given(stage.output) is not None


def _outdated_in_given(
    workspace: Workspace, artifact: str, earlier: dict[str, Verdict]
) -> dict[str, list[str]]:
    """The images that given features or graphs lack, unless this run is about to change what it asks for."""
    if artifact in MADE_FROM:
        foreseen = artifact == "features" and workspace.expected_dataset
        if foreseen or not earlier[MADE_FROM[artifact]].due:
            with suppress(InputError):
                return {artifact: outdated_images(workspace, artifact)[0]}
    return {}


def _with_given(workspace: Workspace, verdict: Verdict, outdated: dict[str, list[str]]) -> Verdict:
    try:
        for artifact in filter(outdated.get, outdated):
            check_images(workspace, verdict.stage, artifact, outdated[artifact])
    except InputError as error:
        state: State = "missing" if verdict.state == "missing" else "stale"
        cause = str(error).split(". ")[0]
        return replace(verdict, state=state, reasons=[cause], changes=frozenset(SPLITS), obstacle=str(error))
    return verdict


def _with_upstream(workspace: Workspace, verdict: Verdict, earlier: dict[str, Verdict]) -> Verdict:
    stage = verdict.stage
    whole = {"features": ["dataset"], "graphs": ["features"]}.get(stage.output, [])
    changing: dict[str, frozenset[str]] = {}
    for facet in [*stage.facets(workspace), *whole]:
        artifact, _, split = facet.partition(".")
        source = earlier.get("scst", earlier.get("xe")) if artifact == "model" else earlier.get(artifact)
        if source and source.changes and (split in source.changes or split not in SPLITS):
            changing[facet] = source.changes if facet in whole else frozenset(SPLITS)
    if not changing:
        return verdict
    output = workspace.path(stage.output)
    trained = stage.kind == "training" and (output.exists() or state_path(output).exists())
    return Verdict(
        stage,
        "missing" if verdict.state == "missing" else "stale",
        verdict.reasons
        if verdict.due and not trained
        else [*verdict.reasons * verdict.due, _will_change(changing)],
        verdict.changes.union(*changing.values()),
        verdict.destroys or trained,
    )


def _will_change(facets: dict[str, frozenset[str]]) -> str:
    return f"{listing(map(describe, facets))} will change"


def run(
    workspace: Workspace, until: str | None = None, *, force: bool = False, progress: Progress = QUIET
) -> list[Outcome]:
    """Runs whatever is out of date. `force` lets it replace checkpoints and features, and redoes nothing."""
    return list(running(workspace, until, force=force, progress=progress))


def running(workspace: Workspace, until: str | None, *, force: bool, progress: Progress) -> Iterator[Outcome]:
    """`run`, telling of each stage as it ends."""
    verdicts, planned = plan(workspace, until)
    _check_can_go_on(workspace, verdicts, force)
    if (destroying := [verdict for verdict in verdicts if verdict.destroys]) and not force:
        for verdict in destroying:
            check_destination(workspace, verdict.stage)  # Or --force would be advised where it is no help.
        raise refusal(workspace, destroying)
    fail_early(planned, verdicts)
    for verdict in verdicts:
        stage = verdict.stage
        if verdict.state == "given":
            continue
        # An artifact that was made again may have come out the same, so each stage is judged anew.
        if (verdict := assess(workspace, stage)).due:
            progress.note(f"{stage.name}: {'; '.join([verdict.state, *verdict.reasons])}")
            yield run_stage(stage.name, workspace, force=force, progress=progress)
        else:
            yield Outcome(stage.name, workspace.path(stage.output), ran=False, summary=verdict.reasons)
    with suppress(OSError), workspace.remembering():
        pass


def _check_can_go_on(workspace: Workspace, verdicts: list[Verdict], force: bool) -> None:
    for verdict in verdicts:
        if verdict.obstacle:
            raise InputError(verdict.obstacle)
        # The others may be waiting in a queue, and their work would be hours on this machine.
        shards = open_shards(workspace, verdict.stage) if verdict.due and not force else None
        if shards and shards.unfinished():
            raise incomplete(shards)


def fail_early(workspace: Workspace, verdicts: list[Verdict]) -> None:
    """What can be known now should not end a run after an hour of extraction."""
    due = {verdict.stage.name for verdict in verdicts if verdict.due}
    for verdict in verdicts:
        if verdict.due:
            check_destination(workspace, verdict.stage)
        if verdict.state == "given" and (due or f"files.{verdict.stage.output}" in workspace.newly_set):
            read_record(workspace, verdict.stage.output)
    if workspace.settings.files.model and (due or "files.model" in workspace.newly_set):
        workspace.captioners()
    if "prepare" in due and workspace.expected_dataset is None:
        return  # It fails first, with its own message.
    if "parse-triples" in due:
        lexicon_of(workspace)
        if (triples := workspace.settings.triples).parser == "stanza":
            model_files(triples.model_dir, triples.package)
    if "score" in due:
        score = workspace.settings.score
        check_can_run(score.metrics, score.engine, score.corenlp_dir)
    if "synthesize" not in due:
        for split in ("train", "val") if due & {"train-mil-detector", "train-xe"} else ():
            captioned(workspace, split)
        if "decode" in due:
            listed(workspace, workspace.selection)
