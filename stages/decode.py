"""`decode`: a trained model and features → `captions.json`."""

from ..artifacts.captions import write_captions
from ..core.errors import CaptError, InputError, counted, listing
from ..core.hardware import choose_hardware
from ..core.models.captioner import Ensemble
from ..core.models.search import BeamSearch
from .captioning import Feed, caption_all, load_captioner
from .job import Job
from .selection import with_features
from .stage import stage


@stage("decode")
def decode(job: Job) -> list[str]:
    workspace, settings = job.workspace, job.settings.decode
    files = workspace.captioners()
    codec, names = files[0].card.codec, listing(file.path for file in files)
    for other in files[1:]:
        if other.card.codec != codec:
            raise InputError(
                f"{files[0].path} and {other.path} differ in vocabulary or length, so they cannot be an "
                "ensemble. Train both on one dataset, with the same model.min_count and model.max_length."
            )
    entries = with_features(workspace, workspace.selection)
    hardware = choose_hardware(job.settings.device, job.settings.precision)
    models = [load_captioner(job, file, hardware) for file in files]
    feed = Feed.of(job, entries, graph=any(model.shape.graph for model in models))
    search = BeamSearch(settings.beam, codec.max_length, settings.length_penalty, settings.no_repeat)
    captions = caption_all(job, Ensemble(models) if models[1:] else models[0], codec, feed, search, hardware)
    if not all(captions):
        raise CaptError(
            f"{names} gives NaN in place of probabilities. Train it again at a lower learning rate."
        )
    write_captions(
        job.out, [(entry.id, text) for entry, text in zip(entries, captions, strict=True)], job.origin
    )

    lacking = len(workspace.entries(workspace.selection)) - len(entries)
    left_out = f"; {lacking:,} left out for lack of features" if lacking else ""
    return [f"{counted(len(entries), 'image')} captioned by {names} with beam {settings.beam}{left_out}"]
