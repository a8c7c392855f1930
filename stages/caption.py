"""`caption`: from image files to captions in one step."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, starmap, zip_longest
from typing import Any, NamedTuple

import numpy as np
import torch

from ..artifacts.caption_rows import Candidate, ChartRow, Row, SceneGraph
from ..artifacts.checkpoints import open_detector
from ..artifacts.storage.record import Provenance
from ..core.errors import InputError
from ..core.hardware import choose_hardware
from ..core.models.captioner import Images
from ..core.models.explain import Explanation
from ..core.models.search import Hypothesis
from ..core.prefetch import ahead
from ..core.progress import QUIET, Progress
from ..core.text.tokenizer import CaptionWord, Tokenizer
from ..core.vision.images import UnreadableImage
from .caption_io.decoding import Decoding as Decoding
from .caption_io.decoding import check_heeded
from .caption_io.image_files import image_names, read_image
from .extract_features import extract_features
from .families.base import ImageInputs, of_image
from .families.charts import ChartFamily
from .fetch import fetch_base
from .trained.caption_details import as_chart_row, scene_graph
from .trained.captioning import graph_builder
from .trained.compatibility import shared_detector
from .trained.in_place import workspace_of
from .trained.predictor import Predictor
from .trained.raw_images import Decoded, ImageProcessor
from .workspace import Workspace

Name = str | os.PathLike[str]


class _Input(NamedTuple):
    name: str
    image: Decoded | UnreadableImage


class CaptionModel:
    """A trained model with its detector and encoder, loaded once. Make one with `CaptionModel.open`."""

    @classmethod
    def open(
        cls, *models: Name, overrides: Mapping[str, Any] | None = None, progress: Progress = QUIET
    ) -> "CaptionModel":
        """From an exported file, a run directory, a checkpoint, or a pretrained model's name or folder.

        Several are an ensemble.
        """
        model = cls(workspace_of(models, overrides), progress)
        model.check_heeds(overrides or ())
        return model

    def __init__(self, workspace: Workspace, progress: Progress = QUIET) -> None:
        self.settings, self._progress = workspace.settings, progress
        fetch_base(workspace, progress)
        self.files = workspace.captioners()
        self.name = " + ".join(str(file.path) for file in self.files)
        hardware = choose_hardware(self.settings.device, self.settings.precision)
        self._predictor = Predictor.load(self.files, hardware, self.settings)
        self._tokenizer = self._predictor.tokenizer
        self._of_charts = isinstance(self._predictor.specs[0].family, ChartFamily)
        self._detector = shared_detector(workspace, self.files)
        self._graphs = self._detector and graph_builder(self._detector, self.settings.graphs, hardware)
        self._processor = ImageProcessor.of(workspace, self.files, hardware)
        self._workspace = workspace

    def check_heeds(self, keys: Collection[str], decoding: Decoding | None = None) -> None:
        """Refuses settings that were given and would change nothing, with this decoding or else with any."""
        features = extract_features.params(self._workspace)
        heeded = {"files.model", *features.settings, *features.inputs}
        heeded |= {"files.dataset"} if self.settings.features.boxes == "dataset" else set()
        heeded |= {"files.mil", *self.settings.flat("graphs")} if self._detector else set()
        check_heeded(keys, heeded, decoding)
        if decoding and "decode.beam" in keys and self.settings.decode.beam < decoding.n_best:
            self._progress.note(f"The beam is widened to {decoding.n_best}, for --n-best.")
        mil = self._workspace.path("mil")
        if "files.mil" in keys and self._detector and open_detector(mil).record != self._detector.record:
            raise InputError(f"{mil} is not the detector that built this model's graphs. Leave out --mil.")

    def caption(self, images: Name | Iterable[Name], decoding: Decoding | None = None) -> Iterator[Row]:
        """A row for each file, and for each image in each folder, in order and as they are done."""
        given = [images] if isinstance(images, str | os.PathLike) else images
        names = image_names((os.fspath(name) for name in given), self._progress)
        batches = iter(lambda: list(islice(names, self.settings.features.batch_size)), [])
        kind = ChartRow if self._of_charts else Row
        for batch in ahead(self._read, batches, self.settings.workers):
            sound = {place: image for place, (_, image) in enumerate(batch) if isinstance(image, Decoded)}
            done = self._rows(
                [batch[place].name for place in sound], [*sound.values()], decoding or Decoding()
            )
            for place, (name, image) in enumerate(batch):
                row = next(done) if place in sound else kind(name, "error", reason=str(image))
                if row.status == "partial":
                    self._progress.warn(f"{name}: {row.reason}.")
                yield row

    def provenance(self, decoding: Decoding) -> Provenance:
        """All that shapes a row, apart from its image."""
        settings = self.settings.flat("decode", "split", "ids", "batch_size") | self.settings.flat("graphs")
        settings |= decoding.flags
        settings |= {"seed": self.settings.seed} if decoding.samples else {}
        return Provenance(settings, {"model": "+".join(file.record.digest for file in self.files)})

    def _read(self, name: str) -> _Input:
        try:
            return _Input(name, self._processor.decode(read_image(name)))
        except UnreadableImage as reason:
            return _Input(name, reason)

    def _rows(self, names: list[str], images: list[Decoded], decoding: Decoding) -> Iterator[Row]:
        regions = self._processor(images)
        graphs = self._graphs(regions) if self._graphs else None
        batch = self._predictor.collate(list(starmap(ImageInputs, zip_longest(regions, graphs or ()))))
        found = self._search(batch, images, decoding)
        tokenizers = [of_image(self._tokenizer, own) for own in regions]
        best = [each[0].words for each in found]
        explained: Sequence[tuple[list[CaptionWord], Explanation | None]]
        if self._of_charts or "tags" in self._predictor.specs[0].needs:
            explained = self._predictor.explain(batch, best, tokenizers)
        else:  # A second pass would tell nothing that a row has.
            explained = [(own.words(ids), None) for own, ids in zip(tokenizers, best, strict=True)]
        for place, (words, explanation) in enumerate(explained):
            graph = None
            if graphs and self._graphs and self._detector:
                vocabularies = list(self._graphs.names), self._detector.card.predicates
                graph = scene_graph(graphs[place], regions[place], *vocabularies)
            row = self._row(names[place], found[place], tokenizers[place], words, explanation, graph)
            if self._of_charts and explanation:
                row = as_chart_row(
                    row, self._predictor.specs[0], regions[place], explanation.log_probabilities
                )
            yield row

    def _search(self, batch: Images, images: Sequence[Decoded], decoding: Decoding) -> list[list[Hypothesis]]:
        settings = self.settings.decode
        if not decoding.samples:
            width = max(settings.beam, decoding.n_best)
            return self._predictor.search(
                batch, width, settings.length_penalty, settings.no_repeat, decoding.n_best
            )
        shape = decoding.samples, self._tokenizer.max_length + 1
        uniforms = torch.from_numpy(np.stack([self._uniforms(image.data, shape) for image in images]))
        return self._predictor.sample(
            batch, uniforms, decoding.temperature, decoding.top_p, settings.no_repeat
        )

    def _uniforms(self, data: bytes, shape: tuple[int, int]) -> np.ndarray[Any, Any]:
        """Keyed by the image's content, so that neither its name nor its neighbours change its samples."""
        key = int.from_bytes(hashlib.sha256(data).digest()[:8])
        return np.random.default_rng([self.settings.seed, key]).random(shape, np.float32)

    def _row(
        self,
        name: str,
        found: list[Hypothesis],
        tokenizer: Tokenizer,
        words: list[CaptionWord],
        explained: Explanation | None,
        graph: SceneGraph | None,
    ) -> Row:
        best, *others = (Candidate(tokenizer.decode(ids), round(score, 4)) for ids, score in found)
        cut, limit = tokenizer.is_cut(found[0].words), tokenizer.max_length
        return Row(
            image=name,
            status="partial" if cut else "ok",
            reason=f"the caption was cut at {limit} tokens, which --max-length raises" if cut else None,
            caption=best.caption,
            log_probability=best.log_probability,
            words=[word.text for word in words],
            tags=[tag.name.lower() for tag in explained.tags] if explained and explained.tags else None,
            graph=graph,
            alternatives=others,
            model=self.name,
        )
