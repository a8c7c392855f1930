"""The report's examples: which images it shows, and what it shows of each."""

import io
import math
import random
from dataclasses import dataclass
from pathlib import Path

from ...artifacts.caption_formats.results import read_results
from ...artifacts.dataset import Entry
from ...artifacts.report import Gallery, ReportExample, ReportSentence, ReportWord, Thumbnail
from ...core.charts.marking import mark_sentences
from ...core.errors import counted, first_line
from ...core.metrics import Scorer
from ...core.text.labelled import Labels
from ..engine.context import StageContext
from ..families.saved import SavedModel
from ..workspace import Workspace

PICTURE_SIDE = 720
MOST_REFERENCES = 5
LONGEST_TEXT = 1000


@dataclass
class ExampleCandidate:
    entry: Entry
    caption: str
    cider: float | None = None
    truth: float | None = None
    """For a chart: the share of its sentences that are true."""

    @property
    def merit(self) -> float | None:
        return self.cider if self.truth is None else self.truth

    @property
    def tokens(self) -> list[str]:
        chart = self.entry.chart
        return Labels(chart.labels).tokens(self.caption) if chart else self.caption.split()


def scored_candidates(workspace: Workspace) -> list[ExampleCandidate]:
    entries = {entry.name: entry for entry in workspace.entries(workspace.selection)}
    results = read_results(workspace.path("captions"))
    candidates = [ExampleCandidate(entries[str(r.id)], r.caption) for r in results if str(r.id) in entries]
    if referenced := [candidate for candidate in candidates if candidate.entry.captions]:
        references = [candidate.entry.captions for candidate in referenced]
        scorer = Scorer(references, ["cider"], characters=workspace.settings.score.characters)
        scores = scorer.score([candidate.caption for candidate in referenced]).per_image["CIDEr"]
        for candidate, score in zip(referenced, scores.tolist(), strict=True):
            candidate.cider = score
    for candidate in candidates:
        if chart := candidate.entry.chart:
            marks = mark_sentences(candidate.tokens, chart)
            candidate.truth = sum(mark.true for mark in marks) / max(len(marks), 1)
    return candidates


def choose(candidates: list[ExampleCandidate], count: int, seed: int) -> dict[str, list[ExampleCandidate]]:
    """The random ones are drawn from all, so that they are a fair sample."""
    ranked = sorted(
        (candidate for candidate in candidates if candidate.merit is not None),
        key=lambda candidate: (candidate.merit, candidate.cider or 0),
    )
    worst = ranked[: min(count, len(ranked) // 2)]
    return {
        "Best": ranked[len(worst) :][::-1][:count],
        "Worst": worst,
        "Random": random.Random(seed).sample(candidates, min(count, len(candidates))),
    }


def galleries(
    context: StageContext,
    chosen: dict[str, list[ExampleCandidate]],
    measure: str,
    model: SavedModel | None,
) -> list[Gallery]:
    shown = {candidate.entry.name: candidate for group in chosen.values() for candidate in group}
    examples = {name: _example(c, context.workspace.dataset().root) for name, c in shown.items()}
    if model and shown:
        from .replay import replay  # Only now, since it imports torch.

        replays = replay(
            context, model, [c.entry for c in shown.values()], [c.caption for c in shown.values()]
        )
        for example, candidate, found in zip(examples.values(), shown.values(), replays, strict=True):
            example.sentences = _sentences(found.words, candidate)
            example.regions, example.edges = found.regions, found.edges
            example.pairs, example.labels = found.pairs, found.labels
            example.notes += found.notes
    return [
        Gallery(
            title,
            f"drawn with seed {context.settings.seed}" if title == "Random" else f"by {measure}",
            [examples[candidate.entry.name] for candidate in group],
        )
        for title, group in chosen.items()
        if group
    ]


def _example(candidate: ExampleCandidate, root: Path) -> ReportExample:
    entry = candidate.entry
    scores = [f"{candidate.truth:.0%} true"] if candidate.truth is not None else []
    scores += [f"CIDEr {100 * candidate.cider:.1f}"] if candidate.cider is not None else []
    example = ReportExample(
        file=_bounded(entry.file),
        id=_bounded(entry.name),
        score=" · ".join(scores),
        sentences=_sentences([ReportWord(token) for token in candidate.tokens], candidate),
        references=[_bounded(caption) for caption in entry.captions[:MOST_REFERENCES]],
    )
    if (more := len(entry.captions) - MOST_REFERENCES) > 0:
        example.notes.append(f"It has {counted(more, 'more reference')}.")
    _add_picture(example, root / entry.file)
    return example


def _sentences(words: list[ReportWord], candidate: ExampleCandidate) -> list[ReportSentence]:
    rest = candidate.caption
    for word in words:  # Punctuation, and the characters of some scripts, have no space before them.
        word.spaced = not rest.startswith(word.text)
        rest = rest.partition(word.text)[2]
    if (chart := candidate.entry.chart) is None:
        return [ReportSentence(words)] if words else []
    marks = mark_sentences([word.text for word in words], chart)
    return [ReportSentence(words[mark.tokens], mark.true, mark.why) for mark in marks]


def _bounded(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…"


def _add_picture(example: ReportExample, path: Path) -> None:
    """Decoded as it was for its features, so that the boxes fit it however the camera was held."""
    from ...core.vision.images import UnreadableImage, decode_image

    try:
        image = decode_image(path.read_bytes(), PICTURE_SIDE)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return  # The page says so once, at its top.
    except (OSError, ValueError, UnreadableImage) as error:
        example.notes.append(f"The picture cannot be shown: {first_line(error)}.")
        return
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    image.info.clear()  # A page gets passed around, so it must not tell where a photograph was taken.
    drawing = sum(count for count, _ in sorted(image.getcolors(8192) or [])[-16:]) > 0.8 * math.prod(
        image.size
    )
    image.save(webp := io.BytesIO(), "WEBP", lossless=drawing, quality=80)
    example.picture = Thumbnail(webp.getvalue(), *image.size)
