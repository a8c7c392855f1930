"""Every setting, with its default, its limits and what it does."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic import NonNegativeFloat as Amount
from pydantic import NonNegativeInt as Natural
from pydantic import PositiveFloat as Positive
from pydantic import PositiveInt as Count

Share = Annotated[float, Field(ge=0, le=1)]
Chance = Annotated[float, Field(ge=0, lt=1)]
Pixels = Annotated[int, Field(ge=32, le=4096)]
Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def setting(default: Any, meaning: str) -> Any:
    return Field(default, description=meaning)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class DataSettings(Section):
    """`capt prepare`: your own captioned images."""

    captions: Location | None = setting(None, "Karpathy JSON, COCO JSON or a Flickr token file.")
    images: Location | None = setting(None, "The folder that the images' file names start from.")
    train: Location | None = setting(None, "The training images: a file name or id on each line.")
    val: Location | None = setting(None, "The validation images, likewise.")
    test: Location | None = setting(None, "The test images, likewise.")
    boxes: Location | None = setting(None, 'A COCO instances file, for features.boxes = "dataset".')
    held_out: Annotated[float, Field(ge=0, lt=0.5)] = setting(
        0.1, "The share of images for validation, and again for test, where no split is given."
    )


class SynthesizeSettings(Section):
    """`capt synthesize`: generated images, used when data.captions is not set."""

    kind: Literal["scenes"] | None = setting(None, 'What to draw: "scenes" of coloured shapes.')
    count: Count = setting(3000, "How many images: 8 in 10 for training, 1 for validation, 1 for test.")
    seed: Natural = setting(0, "An image depends only on this and on its number.")


class FeatureSettings(Section):
    """`capt extract-features`: the regions of each image."""

    boxes: Literal["detr", "faster-rcnn", "dataset", "grid"] = setting(
        "detr", 'Where boxes come from: "detr", "faster-rcnn", "dataset" or "grid".'
    )
    encoder: str = setting(
        "detector",
        'What describes them: "detector" (its own backbone), a timm model such as "resnet50.a1_in1k", '
        'a vision model of transformers such as "transformers:facebook/dinov2-small", '
        'or "pixels", which needs no weights.',
    )
    detr_model: str = setting("facebook/detr-resnet-50", "DETR's name on the Hugging Face hub, or a folder.")
    faster_rcnn_weights: Location | None = setting(
        None, "A state dict of torchvision's fasterrcnn_resnet50_fpn_v2, in place of its published one."
    )
    detector_size: Pixels = setting(800, "The detector sees about this many pixels squared.")
    encoder_size: Pixels = setting(224, "Any other encoder sees a square with this side.")
    min_regions: Count = setting(10, "A detector gives at least this many regions, however unsure it is,")
    max_regions: Count = setting(100, "and at most this many.")
    confidence: Share = setting(0.2, "Between those two numbers, keep the boxes that are this sure.")
    overlap: Share = setting(0.6, "Of two boxes of one class with a higher IoU, the surer one is kept.")
    grid: Count = setting(7, 'The cells on each side, with boxes = "grid".')
    whole_image: bool = setting(False, "Add one region that is the whole image.")
    pool: Count = setting(1, "A region is pooled to this many cells a side, which are laid end to end.")
    map_size: Count = setting(7, "The side of the stored feature map, from which union boxes are pooled.")
    batch_size: Count = setting(8, "Images in one pass of the networks.")
    strict: bool = setting(False, "Fail on a damaged or missing image, instead of leaving it out.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.encoder == "detector" and self.boxes in ("dataset", "grid"):
            raise ValueError(f'boxes = "{self.boxes}" has no detector, so name an encoder')
        if self.min_regions > self.max_regions:
            raise ValueError("min_regions is above max_regions")
        return self


class TripleSettings(Section):
    """`capt parse-triples`: what the training and validation captions state."""

    parser: Literal["stanza", "patterns"] = setting(
        "stanza", '"stanza" for real captions, or "patterns", which needs no model, for templated ones.'
    )
    model_dir: Location | None = setting(
        None, "stanza's models. Unset: $STANZA_RESOURCES_DIR, or else stanza's own folder."
    )
    package: str = setting("default_fast", "Which of stanza's English packages to use.")
    lexicon: Location | None = setting(None, "Nouns for each detector class, in place of the built-in list.")
    lexicon_only: bool = setting(
        False, "Keep only triples whose nouns are both in the lexicon, and learn no names, as in the paper."
    )
    predicates: Count = setting(200, "How many of the most frequent predicates the detector learns.")
    nouns: Count = setting(500, "How many of the most frequent nouns can become names of regions.")


class TrainingSettings(Section):
    """What the three trainers share. No schedule depends on `epochs`, so raising it continues a run."""

    epochs: Count = setting(30, "Passes over the training images. Raise it to continue a finished run.")
    batch_size: Count = setting(20, "Images in one step, each with all its captions or samples.")
    learning_rate: Positive = setting(5e-4, "Adam's, before it decays.")
    warmup: Natural = setting(0, "Steps over which the learning rate first rises from zero.")
    decay: Annotated[float, Field(gt=0, le=1)] = setting(0.8, "The learning rate is multiplied by this")
    decay_every: Count = setting(3, "after this many epochs, again and again.")
    weight_decay: Amount = setting(0.0, "Decoupled weight decay, as in AdamW.")
    clip: Positive = setting(5.0, "The largest norm that the gradient may have.")


class MilSettings(TrainingSettings):
    """`capt train-mil-detector`: predicates of region pairs, learned from bags (eq. 4-5)."""

    width: Count = setting(1000, "The hidden layer of the pair network.")
    dropout: Chance = setting(0.3, "The share of region features dropped in training.")
    name_epochs: Count = setting(3, "Passes that learn names for regions, before any bag is formed.")


class GraphSettings(Section):
    """`capt build-graphs`: a relationship graph for each image, from its features alone."""

    edges: Natural = setting(20, "The most edges that an image gets: its likeliest pairs.")
    threshold: Share = setting(0.0, "The least probability of an edge. Noisy-OR leaves these small.")
    class_confidence: Share = setting(0.5, "A region less sure of its class gets a learned name, if any.")


class ModelSettings(Section):
    """The captioner. With graph = false and tags = "none" it is Up-Down."""

    graph: bool = setting(True, "Read names and predicates from the relationship graph (eq. 6-7).")
    convolution: bool = setting(True, "Give each node its context (eq. 8-9). This needs the graph.")
    tags: Literal["none", "I", "II"] = setting("I", 'The multi-task block: "none", "I" or "II" (eq. 14-18).')
    width: Count = setting(1000, "The nodes and the top LSTM.")
    bottom_width: Count = setting(512, "The bottom LSTM.")
    embedding_width: Count = setting(1000, "Word embeddings.")
    attention_width: Count = setting(512, "The hidden layer of attention.")
    dropout: Chance = setting(0.5, "The share of embeddings, nodes and outputs dropped in training.")
    min_count: Count = setting(5, "A word joins the vocabulary when training captions use it this often.")
    max_length: Count = setting(16, "The most words in a caption. Longer training captions are cut.")


class XeSettings(TrainingSettings):
    """`capt train-xe`: cross-entropy on words and tags (eq. 19)."""

    gamma: Amount = setting(0.15, "The weight of the tags' loss.")
    label_smoothing: Chance = setting(0.0, "The share of each target that is spread over all words.")
    scheduled_sampling: Share = setting(0.0, "How much likelier, each epoch, the model is fed its own word,")
    scheduled_sampling_limit: Share = setting(0.25, "up to this chance.")


class ScstSettings(TrainingSettings):
    """`capt train-scst`: self-critical training on CIDEr-D (eq. 3)."""

    epochs: Natural = setting(30, "Passes over the training images. With 0, `capt run` skips the stage.")
    learning_rate: Positive = setting(5e-5, "Adam's, at the start. The optimiser is a new one.")
    samples: Count = setting(5, "Captions sampled for each image.")
    baseline: Literal["greedy", "mean"] = setting(
        "greedy", 'What a sample must beat: the "greedy" caption, or the "mean" of the other samples.'
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.baseline == "mean" and self.samples < 2:
            raise ValueError('baseline = "mean" needs at least 2 samples')
        return self


class DecodeSettings(Section):
    """`capt decode`: captions by beam search."""

    split: Literal["train", "val", "test"] = setting("test", "The images to caption and score.")
    ids: Location | None = setting(None, "Or only these images, of any split: an id or file name a line.")
    beam: Count = setting(3, "The beam's width. 1 is greedy decoding.")
    length_penalty: Amount = setting(0.0, "Captions are ranked by log-probability over length to this power.")
    no_repeat: Natural = setting(0, "Forbid any run of this many words to come twice. 0 forbids nothing.")
    batch_size: Count = setting(50, "Images in one search.")


class ScoreSettings(Section):
    """`capt score` and `capt compare`: how good the captions are."""

    metrics: list[Literal["bleu", "meteor", "rouge", "cider", "spice"]] = setting(
        ["bleu", "rouge", "cider"], 'Any of "bleu", "rouge" and "cider", and with Java "meteor" and "spice".'
    )
    engine: Literal["capt", "pycocoevalcap"] = setting(
        "capt", '"capt", or "pycocoevalcap" to run the original, which needs Java.'
    )
    frequencies: Location | None = setting(
        None, "A corpus for CIDEr's document frequencies. Unset: the references of the scored images."
    )
    train: Location | None = setting(
        None, "Training captions, to count those that are copied. Unset: the references' training split."
    )
    instances: Location | None = setting(None, "A COCO instances file, which adds hallucination (CHAIR).")
    per_image: Location | None = setting(None, "A .csv, .tsv, .json or .jsonl file for each image's scores.")
    intervals: bool = setting(False, "Add a bootstrap interval to every score.")
    resamples: Annotated[int, Field(ge=1, le=1_000_000)] = setting(10_000, "How often images are resampled.")
    confidence: Annotated[float, Field(gt=0, lt=1)] = setting(0.95, "The share of resamples in an interval.")
    seed: Natural = setting(0, "Decides the resamples, and nothing else.")
    intersect: bool = setting(False, "Compare systems on the images that all have, instead of refusing.")
    corenlp_dir: Location | None = setting(None, "CoreNLP 3.6.0, for SPICE. Unset: the user's cache.")
    time_limit: Annotated[float, Field(gt=0, le=1e6)] = setting(3600.0, "Seconds for each run of Java.")

    @model_validator(mode="before")
    @classmethod
    def _metrics_as_typed(cls, values: Any) -> Any:
        """On a command line the list is `bleu,CIDEr`."""
        if isinstance(values, dict) and isinstance(typed := values.get("metrics"), str):
            return values | {"metrics": typed.lower().replace(",", " ").split()}
        return values

    @property
    def files(self) -> dict[str, Path | None]:
        """The user's files that shape the scores."""
        return {f"score.{key}": getattr(self, key) for key in ("frequencies", "train", "instances")}

    @property
    def shaping(self) -> dict[str, Any]:
        """The other settings that do."""
        bootstrap = ["resamples", "confidence", "seed"] if self.intervals else []
        return {f"score.{key}": getattr(self, key) for key in ["metrics", "engine", "intervals", *bootstrap]}


class FileSettings(Section):
    """Artifacts made elsewhere, in place of the run directory's own. `capt run` never writes to them."""

    dataset: Location | None = setting(None, "A dataset.json.")
    features: Location | None = setting(None, "A features.h5, which many runs may share.")
    triples: Location | None = setting(None, "A triples.json.")
    mil: Location | None = setting(None, "A relationship detector.")
    graphs: Location | None = setting(None, "A graphs.h5.")
    model: list[Location] = setting([], "A trained captioner, or several as an ensemble. Skips training.")


class Settings(Section):
    name: Annotated[str, Field(pattern=r"^[^/.][^/]*$")] | None = setting(
        None, "The run directory is runs/<name>. Unset: this file's name."
    )
    seed: Natural = setting(0, "Decides the first weights, shuffling, dropout and sampling.")
    device: str = setting("auto", '"cpu", "cuda", "cuda:1", "mps", or "auto" for the best one present.')
    precision: Literal["auto", "float32", "bfloat16"] = setting(
        "auto", '"float32", "bfloat16", or "auto" for bfloat16 where the hardware has it natively.'
    )
    workers: Count = setting(4, "Threads that decode images and read features ahead of the networks.")

    data: DataSettings = Field(default_factory=DataSettings)
    synthesize: SynthesizeSettings = Field(default_factory=SynthesizeSettings)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
    triples: TripleSettings = Field(default_factory=TripleSettings)
    mil: MilSettings = Field(default_factory=MilSettings)
    graphs: GraphSettings = Field(default_factory=GraphSettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    xe: XeSettings = Field(default_factory=XeSettings)
    scst: ScstSettings = Field(default_factory=ScstSettings)
    decode: DecodeSettings = Field(default_factory=DecodeSettings)
    score: ScoreSettings = Field(default_factory=ScoreSettings)
    files: FileSettings = Field(default_factory=FileSettings)

    def flat(self, section: str, *without: str) -> dict[str, Any]:
        """One section as JSON values under dotted keys, the form in which artifacts record settings."""
        values = getattr(self, section).model_dump(mode="json", exclude=set(without))
        return {f"{section}.{key}": value for key, value in values.items()}
