"""Flags that stand for settings, from which they take their help and their type."""

from typing import NamedTuple


class Flag(NamedTuple):
    name: str
    key: str
    metavar: str = "N"
    remembered: bool = True
    """False for a flag that picks what one call works on, such as the split to decode."""


MODEL = Flag("--model", "files.model", "FILE", remembered=False)
DATASET_FILE, MIL_FILE = Flag("--dataset", "files.dataset", "FILE"), Flag("--mil", "files.mil", "FILE")
FILES = [
    DATASET_FILE,
    MIL_FILE,
    *(Flag(f"--{n}", f"files.{n}", "FILE") for n in ("features", "triples", "graphs")),
]
ENCODING = Flag("--encoding", "data.encoding", "NAME")
SELECTION = [
    Flag("--split", "decode.split", "SPLIT", remembered=False),
    Flag("--ids", "decode.ids", "FILE", remembered=False),
    ENCODING._replace(remembered=False),  # That of one list of ids need not be that of the run's captions.
]
WORKERS = Flag("--workers", "workers", remembered=False)
DEVICE = Flag("--device", "device", "NAME", remembered=False)
HARDWARE = [DEVICE, WORKERS]
COLUMNS = [
    *(
        Flag(f"--{role}-column", f"data.{role}_column", "COLUMN")
        for role in ("image", "caption", "id", "split")
    ),
    Flag("--language", "data.language", "CODE"),
    Flag("--sheet", "data.sheet", "NAME"),
]
DATA = [
    Flag("--captions", "data.captions", "FILE"),
    Flag("--images", "data.images", "DIR"),
    *(Flag(f"--{split}", f"data.{split}", "FILE") for split in ("train", "val", "test")),
    *COLUMNS,
    Flag("--group-by", "data.group_by", "COLUMN"),
    ENCODING,
]
IMPORTS = [Flag("--import", "features.imports", "PATH"), Flag("--skip-damaged", "features.skip_damaged")]
MODEL_DIR = Flag("--model-dir", "triples.model_dir", "DIR")
INIT_FROM = Flag("--init-from", "files.init_from", "FILE")
TRAIN_ON = Flag("--train-on", "model.train_on", "SPLITS")
PROMPT = Flag("--prompt", "decode.prompt", "TEXT")
SEARCH = [
    Flag("--beam", "decode.beam", "K"),
    Flag("--no-repeat", "decode.no_repeat"),
    Flag("--length-penalty", "decode.length_penalty", "POWER"),
    Flag("--max-length", "decode.max_length"),
    PROMPT,
]
