"""`parse-triples`: captions → triples, nouns and word tags. Test captions are never read."""

from contextlib import suppress

from ...artifacts.dataset import Entry
from ...artifacts.storage.files import read_users_text
from ...artifacts.storage.record import Provenance, Record, digest_of
from ...artifacts.triples import TRIPLES, read_triples_record
from ...core.download import Download
from ...core.errors import InputError
from ...core.text.lexicon import Lexicon, builtin_lexicon, parse_lexicon
from ...core.text.stanza_models import model_files
from .. import fetch
from ..engine.consistency import mismatch
from ..engine.digests import file_digests, list_of
from ..engine.stage import Artifact, Input, Revision, Sharding, Stage, describe
from ..settings.flags import ENCODING, FILES, HARDWARE, MODEL_DIR, TRAIN_ON, Flag
from ..training import GIVEN_MODEL, learned_from, learning_from_validation
from ..workspace import Workspace


def lexicon_of(workspace: Workspace) -> Lexicon:
    if not (path := workspace.settings.triples.lexicon):
        return builtin_lexicon()
    return parse_lexicon(read_users_text(path, workspace.settings.data.encoding), str(path))


class _Triples(Artifact):
    def record(self, workspace: Workspace) -> Record:
        return workspace.load(workspace.path(self.name), read_triples_record)

    def check(self, workspace: Workspace, reader: Stage) -> None:
        recorded = self.record(workspace).inputs
        for each in parse_triples.inputs(workspace):
            if recorded.get(each.key) != each.digest(workspace):
                raise mismatch(workspace, self.name, "dataset", f"{describe(each.key)} differ")


def _parsed(workspace: Workspace) -> list[Entry]:
    return [e for split in (*workspace.settings.model.train_on, "val") for e in workspace.entries(split)]


def _has_reduced_clauses(workspace: Workspace) -> bool:
    from ...core.text.reduced_clauses import reduced_clauses
    from ...core.text.words import tokens

    return any(reduced_clauses(tokens(caption)) for entry in _parsed(workspace) for caption in entry.captions)


class ParseTriples(Stage):
    """Parse captions into triples and word tags."""

    output = _Triples("triples", TRIPLES)
    kind = "inference"
    sharding = Sharding(lambda workspace: Provenance({}, list_of(e.name for e in _parsed(workspace))))
    revisions = (
        Revision(2, "a verb after `while` or the like has the caption's subject", _has_reduced_clauses),
    )
    flags = (
        Flag("--parser", "triples.parser", "NAME"),
        MODEL_DIR,
        Flag("--lexicon", "triples.lexicon", "FILE"),
        ENCODING,
        TRAIN_ON,
        *HARDWARE,
        *FILES,
    )

    def inputs(self, workspace: Workspace) -> list[Input]:
        return learned_from(workspace, "dataset")

    def params(self, workspace: Workspace) -> Provenance:
        triples = workspace.settings.triples
        files: dict[str, str | None] = {"triples.lexicon": None}
        with suppress(InputError):
            files["triples.lexicon"] = digest_of(dict(lexicon_of(workspace).classes))
        if triples.parser == "stanza":
            files["stanza's model"] = None
            with suppress(InputError):
                models = {str(path): path for path in model_files(triples.model_dir, triples.package)}
                files["stanza's model"] = digest_of(
                    sorted(map(str, file_digests(workspace, models).values()))
                )
        settings = workspace.settings.flat("triples", "model_dir", "lexicon", "package")
        return Provenance(settings | learning_from_validation(workspace), files)

    def unused(self, workspace: Workspace) -> str | None:
        needs, files = workspace.needs, workspace.settings.files
        if files.model:
            return GIVEN_MODEL
        if not needs & {"graphs", "tags"}:
            return "the model has no tags and reads no graph"
        return "the detector is given" if "tags" not in needs and files.mil else None

    def downloads(self, workspace: Workspace) -> list[Download]:
        triples = workspace.settings.triples
        return [fetch.stanza(triples)] if triples.parser == "stanza" else []

    def preflight(self, workspace: Workspace) -> None:
        lexicon_of(workspace)
        if (triples := workspace.settings.triples).parser == "stanza":
            model_files(triples.model_dir, triples.package)


parse_triples = ParseTriples()
