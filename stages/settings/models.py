"""The settings of the models: what they read, their sizes, their training and their decoding."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator
from pydantic import NonNegativeFloat as Amount
from pydantic import NonNegativeInt as Natural
from pydantic import PositiveFloat as Positive
from pydantic import PositiveInt as Count

from ...artifacts.dataset import Split
from ...core.models.detector.graph import EdgeChoice
from .section import ONE_OR_MORE, Chance, Location, ModelLocation, Prompt, Section, Share, setting

_REWARDS = ("cider", "bleu", "clipscore", "siglip", "claims", "labels")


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
    patience: Natural = setting(
        0,
        "End sooner, after this many epochs with no new best in validation's measure or loss. 0 never does.",
    )
    min_epoch_steps: Count = setting(
        1, "An epoch goes through a small set as often as it takes to have this many steps."
    )
    batch_size: Count = setting(20, "Images in one step, over all processes, each with all its captions.")
    micro_batch_size: Count | None = setting(
        None, "The most that a process takes at once, to save memory. Gradients add up to the same step."
    )
    learning_rate: Positive = setting(5e-4, "Adam's, before it decays.")
    warmup: Natural = setting(0, "Steps over which the learning rate first rises from zero.")
    decay: Annotated[float, Field(gt=0, le=1)] = setting(0.8, "The learning rate is multiplied by this")
    decay_every: Count = setting(3, "after this many epochs, again and again.")
    weight_decay: Amount = setting(0.0, "Decoupled weight decay, as in AdamW.")
    clip: Positive = setting(5.0, "The largest norm that the gradient may have.")
    averaging: Amount = setting(
        0.0, "Validate and keep a moving average of the weights, over about this many epochs."
    )
    save_minutes: Amount = setting(10.0, "Save this often, and at the end of each epoch. 0 saves every step.")


class MilSettings(TrainingSettings):
    """`capt train-mil-detector`: predicates of region pairs, learned from bags (eq. 4-5)."""

    width: Count = setting(1000, "The hidden layer of the pair network.")
    dropout: Chance = setting(0.3, "The share of region features dropped in training.")
    name_epochs: Count = setting(3, "Passes that learn names for regions, before any bag is formed.")
    folds: Natural = setting(
        0, "Cross-fitting: so many more detectors, to give each training image one that never saw it."
    )

    @field_validator("folds")
    @classmethod
    def _none_or_several(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("cross-fitting needs at least 2 folds, and 0 turns it off")
        return folds


class GraphSettings(Section):
    """`capt build-graphs`: a relationship graph for each image, from its features and the detector."""

    choice: EdgeChoice = setting(
        "pairs",
        'The likeliest "pairs", each with its best predicate, or "predicates", each at its best pair, or '
        'triples "retrieved" from the captions of like training pictures, given a contrastive encoder.',
    )
    edges: Natural = setting(20, "The most edges that an image gets.")
    threshold: Share = setting(
        0.0, "The least probability of an edge. Those of pairs and of retrieved triples are small."
    )
    class_confidence: Share = setting(0.5, "A region less sure of its class gets a learned name, if any.")
    control: bool = setting(
        False, "For ablations: each graph gets another image's predicates, or its retrieved triples."
    )


class ModelSettings(Section):
    """The captioner. Each family adds keys of its own, and those of another family have no effect."""

    model_config = ConfigDict(extra="allow")  # for the keys of other families

    family: str = setting(
        "photographs",
        '"photographs" (Shi et al.), "charts" (Chen et al.), "marks" (theirs, on a chart\'s bars, slices and '
        'lines), "transformer", "pretrained", or one that a package adds.',
    )
    train_on: Annotated[list[Split], Field(min_length=1)] = setting(
        ["train"], "The splits that the captioner and its detector learn from."
    )
    min_count: Count | Literal["auto"] = setting(
        5, 'A word is learned if training captions use it this often. "auto" is 5, or less in a small set.'
    )
    max_length: Count | None = setting(
        None, "The most tokens in a caption. Unset: as in the longest training caption, up to a limit."
    )

    @field_validator("train_on", mode="before")
    @classmethod
    def _as_splits(cls, splits: Any) -> Any:
        """On a command line they are `train,val`. Their order does not matter."""
        splits = splits.replace(",", " ").replace("+", " ").split() if isinstance(splits, str) else splits
        return sorted(set(map(str, splits))) if isinstance(splits, list) else splits


class LstmSettings(ModelSettings):
    """The keys that the families of the two papers share."""

    width: Count = setting(1000, "The nodes and the top LSTM. For charts, the one LSTM.")
    embedding_width: Count = setting(1000, "Word embeddings.")
    attention_width: Count = setting(512, "The hidden layer of attention.")
    dropout: Chance = setting(0.5, "The share of embeddings, nodes and outputs dropped in training.")


class CaptionerTrainingSettings(TrainingSettings):
    """What the captioner's two trainers share."""

    val_images: Count | None = setting(None, "Validate on at most this many images, the same ones each time.")


class XeSettings(CaptionerTrainingSettings):
    """`capt train-xe`: cross-entropy on words and tags (eq. 19)."""

    references: Natural = setting(0, "How many of an image's captions a pass takes, in turn. 0 takes all.")
    min_val_captions: Natural = setting(
        0, "With fewer validation captions, the loss chooses the best epoch, since CIDEr is then mostly luck."
    )
    gamma: Amount = setting(0.15, "The weight of the tags' loss.")
    label_smoothing: Chance = setting(0.0, "The share of each target that is spread over all words.")
    scheduled_sampling: Share = setting(0.0, "How much likelier, each epoch, the model is fed its own word,")
    scheduled_sampling_limit: Share = setting(0.25, "up to this chance.")


class ScstSettings(CaptionerTrainingSettings):
    """`capt train-scst`: self-critical training, alone or in the hybrid objective of Chen et al."""

    epochs: Natural = setting(30, "Passes over the training images. With 0, `capt run` skips the stage.")
    learning_rate: Positive = setting(5e-5, "Adam's, at the start. The optimiser is a new one.")
    samples: Count = setting(5, "Captions sampled for each image.")
    baseline: Literal["greedy", "mean"] = setting(
        "greedy", 'What a sample must beat: the "greedy" caption, or the "mean" of the other samples.'
    )
    cider: Amount = setting(1.0, "The reward is a sum: CIDEr-D with this weight,")
    bleu: Amount = setting(0.0, "BLEU-4 with this,")
    clipscore: Amount = setting(0.0, "CLIPScore, by score.clip_model, with this,")
    siglip: Amount = setting(0.0, "the cosine of score.siglip_model with this,")
    claims: Amount = setting(0.0, "and for charts, the truth of the claims with this,")
    labels: Amount = setting(0.0, "and the F1 of the labels with this.")
    rewards: dict[str, Amount] = setting({}, "The weights of the rewards that other packages add, by name.")
    xe_fade: Amount = setting(0.0, "Hybrid: the epochs in which the weight of cross-entropy falls from 1")
    xe_floor: Share = setting(0.0, "to this, where it stays. With both at 0, only the reward counts.")
    references: Natural = setting(0, "How many of an image's captions cross-entropy takes. 0 takes all.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.baseline == "mean" and self.samples < 2:
            raise ValueError('baseline = "mean" needs at least 2 samples')
        if not self.weights:
            raise ValueError(f"the reward needs a weight above 0 for {', '.join(_REWARDS)} or one in rewards")
        return self

    @property
    def weights(self) -> dict[str, float]:
        """Of the rewards that count, by name."""
        own = {name: getattr(self, name) for name in _REWARDS}
        return {name: weight for name, weight in (own | dict(sorted(self.rewards.items()))).items() if weight}


class DecodeSettings(Section):
    """`capt decode`: captions by beam search."""

    split: Literal[Split, "all"] = setting("test", 'The images to caption and score: a split, or "all".')
    ids: Location | None = setting(None, "Or only these images, of any split: an id or file name a line.")
    beam: Annotated[int, Field(gt=0, le=1000)] = setting(3, "The beam's width. 1 is greedy decoding.")
    length_penalty: Amount = setting(0.0, "Captions are ranked by log-probability over length to this power.")
    no_repeat: Natural = setting(0, "Forbid any run of this many words to come twice. 0 forbids nothing.")
    max_length: Annotated[int, Field(gt=0, le=2000)] | None = setting(
        None, "The most tokens in a caption. Unset: the model's own limit."
    )
    prompt: Prompt | None = setting(None, "What a pretrained model is asked of each picture. Unset: its own.")
    batch_size: Count = setting(50, "Images in one search.")


class FileSettings(Section):
    """Artifacts made elsewhere, in place of the run directory's own. `capt run` never writes to them."""

    dataset: Location | None = setting(None, "A dataset.json.")
    features: Location | None = setting(None, "A features.h5, which many runs may share.")
    triples: Location | None = setting(None, "A triples.json.")
    mil: Location | None = setting(None, "A relationship detector.")
    graphs: Location | None = setting(None, "A graphs.h5.")
    model: Annotated[list[ModelLocation], ONE_OR_MORE] = setting(
        [],
        "An exported model, a checkpoint, a run directory, or a pretrained model's folder or name on the "
        "Hub. Several are an ensemble. Skips training.",
    )
    init_from: ModelLocation | None = setting(
        None, "One of those to fine-tune, in place of random first weights."
    )
