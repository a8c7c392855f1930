"""`parse-triples`: captions → triples, nouns and word tags. Test captions are never read."""

from collections.abc import Sequence

from ..artifacts.triples import Triples, write_triples
from ..core.prefetch import batched
from ..core.progress import QUIET, Progress
from ..core.text.codec import most_frequent
from ..core.text.patterns import PatternParser
from ..core.text.stanza_parser import StanzaParser
from ..core.text.triples import Parse, Parser
from .job import Job
from .origins import lexicon_of
from .selection import captioned
from .stage import stage
from .workspace import Workspace

_CAPTIONS_AT_ONCE = 4000


@stage("parse-triples")
def parse_triples(job: Job) -> list[str]:
    settings, lexicon = job.settings.triples, lexicon_of(job.workspace)
    training = captioned(job.workspace, "train")
    entries = [*training, *job.workspace.entries("val")]
    parses = iter(
        parse_captions([c for entry in entries for c in entry.captions], job.workspace, job.progress)
    )
    images = {entry.name: [next(parses) for _ in entry.captions] for entry in entries}

    seen = [parse for entry in training for parse in images[entry.name]]
    triples = [triple for parse in seen for triple in parse.triples]
    if settings.lexicon_only:
        triples = [t for t in triples if lexicon.class_of(t.subject) and lexicon.class_of(t.object)]
    predicates = most_frequent(triple.predicate for triple in triples)[: settings.predicates]
    nouns = (
        []
        if settings.lexicon_only
        else most_frequent(n for parse in seen for n in parse.nouns)[: settings.nouns]
    )
    write_triples(job.out, Triples(predicates, nouns, dict(lexicon.classes), images), job.origin)
    return [
        f"{len(triples):,} triples in {len(seen):,} training captions; "
        f"{len(predicates)} predicates and {len(nouns)} nouns kept"
    ]


def parse_captions(captions: Sequence[str], workspace: Workspace, progress: Progress = QUIET) -> list[Parse]:
    """With the workspace's parser, and no vocabulary filter."""
    parser = _parser(workspace)
    parses: list[Parse] = []
    with progress.task("parse", len(captions), "captions") as advance:
        for batch in batched(captions, _CAPTIONS_AT_ONCE):
            parses += parser.parse(batch)
            advance(len(batch))
    return parses


def _parser(workspace: Workspace) -> Parser:
    settings, lexicon = workspace.settings.triples, lexicon_of(workspace)
    if settings.parser == "patterns":
        return PatternParser(lexicon)
    from ..core.hardware import choose_hardware

    device = choose_hardware(workspace.settings.device, "float32").device
    return StanzaParser(lexicon, settings.model_dir, settings.package, str(device))
