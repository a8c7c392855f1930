"""Gathers what the report shows, and says in plain words what it has to do without."""

from contextlib import suppress

from ...artifacts.captions import read_captions_record
from ...artifacts.report import ReportPage, Tile, Training
from ...artifacts.scores import Report
from ...core.errors import InputError, counted, listing
from ...core.metrics.measure import printed_name
from ...core.metrics.truth import BESIDE_CHANCE, BREAKDOWN, CLAIMS_PER_CAPTION
from ..decode import decode
from ..engine.consistency import check_inputs
from ..engine.context import StageContext
from ..engine.plan import used_stages
from ..engine.stage import describe
from ..families.saved import SavedModel
from ..workspace import Workspace
from .examples import ExampleCandidate, choose, galleries, scored_candidates


def build_page(context: StageContext, scores: Report | None, trainings: list[Training]) -> ReportPage:
    workspace, candidates = context.workspace, scored_candidates(context.workspace)
    charts = any(candidate.truth is not None for candidate in candidates)
    measure = "the percentage of true sentences" if charts else "CIDEr × 100"
    notes = _notes_on_scores(candidates, scores)
    try:
        models = _authors(workspace)
        notes += _notes_on_models(workspace, models, charts)
    except InputError as error:
        models = []
        notes.append(f"The examples have no boxes, tags or attention. {error}")
        context.progress.warn(f"The report's examples have no attention. {error}")
    chosen = choose(candidates, context.settings.report.examples, context.settings.seed)
    shown = galleries(context, chosen, measure, models[0] if models else None)
    pictures = {example.id: example.picture for gallery in shown for example in gallery.examples}
    if lacking := sum(picture is None for picture in pictures.values()):
        notes.append(
            f"There is no readable image file for {lacking} of the {counted(len(pictures), 'example')}, as "
            "when features are imported. Any boxes are drawn on a blank square."
        )
    return ReportPage(
        title=workspace.run_dir.resolve().name,
        subtitle=_subtitle(workspace, len(candidates), models),
        notes=notes,
        scores=scores,
        tiles=_tiles(scores) if scores else [],
        relations=_relations(scores) if scores else [],
        measure=measure,
        per_image=[100 * candidate.merit for candidate in candidates if candidate.merit is not None],
        trainings=trainings,
        galleries=shown,
        settings=_settings(workspace, scored=scores is not None),
    )


def _authors(workspace: Workspace) -> list[SavedModel]:
    """The models that wrote the captions. Another model's attention would explain nothing."""
    check_inputs(workspace, decode)
    then = read_captions_record(workspace.path("captions")).inputs
    now = decode.provenance(workspace).inputs
    if changed := [describe(name) for name in then if then[name] != now.get(name)]:
        raise InputError(
            f"Since the captions were decoded, {listing(changed)} changed. Decode them again, or name "
            "the model that wrote them with --model."
        )
    return workspace.captioners()


def _notes_on_scores(candidates: list[ExampleCandidate], scores: Report | None) -> list[str]:
    if all(candidate.merit is None for candidate in candidates):
        return ["These images have no reference captions, so there are no scores, and no best or worst."]
    return [] if scores else ["These captions have no scores that are up to date. Score them again."]


def _notes_on_models(workspace: Workspace, models: list[SavedModel], charts: bool) -> list[str]:
    first = models[0]
    notes = first.spec.family.notes(first.spec.config)
    if workspace.settings.files.model and first.card.history:
        names = listing(model.path.name for model in models)
        notes.append(f"The model was given as {names}. Its curves come from the data that it was trained on.")
    if models[1:]:
        notes.append(
            f"An ensemble wrote the captions. The tags and attention are those of {first.path.name}."
        )
    if "labels" in first.spec.needs:
        if not charts:
            notes.append("The dataset lacks these charts' data, so their claims cannot be checked.")
    elif absent := [
        *["graph"] * ("graphs" not in first.spec.needs),
        *["word tags"] * ("tags" not in first.spec.needs),
    ]:
        notes.append(f"This model has no {' and no '.join(absent)}.")
    return notes


def _subtitle(workspace: Workspace, images: int, models: list[SavedModel]) -> str:
    which = "chosen" if workspace.selection == "ids" else workspace.selection
    by = f" by {listing(model.path.name for model in models)}" if models else ""
    beam = read_captions_record(workspace.path("captions")).settings.get("decode.beam")
    return f"{counted(images, f'{which} image')} captioned{by} with beam {beam}"


def _tiles(scores: Report) -> list[Tile]:
    tiles = []
    for metric, score in scores.metrics.items():
        if metric in BREAKDOWN:
            continue
        name = printed_name(metric)
        scale, name = (1, f"{name} (count)") if metric == CLAIMS_PER_CAPTION else (100, name)
        bounds = scores.intervals.get(metric)
        interval = f"{scale * bounds.low:.1f} to {scale * bounds.high:.1f}" if bounds else ""
        tiles.append(Tile(name, "n/a" if score is None else f"{scale * score:.1f}", interval))
    return tiles


def _relations(scores: Report) -> list[tuple[str, float, float]]:
    return [
        (relation.replace("_", " "), true, chance)
        for relation, names in BESIDE_CHANCE.items()
        for true, chance in [map(scores.metrics.get, names)]
        if true is not None and chance is not None
    ]


def _settings(workspace: Workspace, scored: bool) -> dict[str, dict[str, object]]:
    settings = {}
    for stage in used_stages(workspace):
        with suppress(InputError):
            if scored or stage.name != "score":
                settings[stage.path(workspace).name] = stage.output.record(workspace).settings
    return {name: values for name, values in settings.items() if values}
