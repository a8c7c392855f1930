"""The work of `parse-triples`."""

from collections.abc import Sequence
from itertools import islice

from ...artifacts.dataset import Entry
from ...artifacts.storage.shards import RowStream
from ...artifacts.triples import Triples, restored_parses, stored_parses, write_triples
from ...core.prefetch import batched
from ...core.progress import QUIET, Progress
from ...core.text.patterns import PatternParser
from ...core.text.stanza_parser import StanzaParser
from ...core.text.tokenizer import most_frequent
from ...core.text.triples import Parse, Parser
from ..engine.context import StageContext
from ..engine.edits import keep_edits
from ..engine.selection import captioned
from ..engine.sharding import Batches, Share
from ..workspace import Workspace
from . import lexicon_of

_CAPTIONS_AT_ONCE = 4000
_IMAGES_AT_ONCE = _CAPTIONS_AT_ONCE // 5


def run_shard(context: StageContext, share: Share) -> Batches:
    mine = [entry for entry in share.of(_entries(context.workspace)) if entry.name not in share.done]
    if not mine:
        return
    parser = _parser(context.workspace)
    with context.progress.task("parse", sum(len(entry.captions) for entry in mine), "captions") as advance:
        for entries in batched(mine, _IMAGES_AT_ONCE):
            captions = [caption for entry in entries for caption in entry.captions]
            parses = iter(parser.parse(captions) if captions else [])
            advance(len(captions))
            yield {entry.name: stored_parses(list(islice(parses, len(entry.captions)))) for entry in entries}


def _entries(workspace: Workspace) -> list[Entry]:
    return list({e.name: e for e in [*captioned(workspace, "train"), *workspace.entries("val")]}.values())


def join(context: StageContext, shares: Sequence[RowStream]) -> list[str]:
    """The vocabularies are chosen here, over the captions of all shards."""
    settings, lexicon = context.settings.triples, lexicon_of(context.workspace)
    training = captioned(context.workspace, "train")
    parsed = {id: restored_parses(stored, context.out) for rows in shares for id, stored in rows}
    images = {entry.name: parsed[entry.name] for entry in _entries(context.workspace)}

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
    keep_edits(context.workspace, "triples", context.progress)
    write_triples(context.out, Triples(predicates, nouns, dict(lexicon.classes), images), context.provenance)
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
    from ...core.hardware import choose_hardware

    device = choose_hardware(workspace.settings.device, "float32").device
    return StanzaParser(lexicon, settings.model_dir, settings.package, str(device))
