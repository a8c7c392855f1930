"""Opens features that were made elsewhere, telling their format from the content."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ...core.errors import InputError, listing
from ..storage.files import opened
from ..storage.guard import HDF5_SIGNATURE
from .array_folders import BOX_SUFFIXES, ArrayFolder, array_files
from .bottom_up import BottomUpFile
from .imported import Damaged, Store, as_regions
from .meshed_memory import DetectionsFile

_KINDS = "Give a bottom-up TSV file, a folder of .npy or .npz files, or Meshed-Memory's HDF5 file."
_OTHER_FILES = {
    b"<": "is a web page. Download it again.",
    b"\x93NUMPY": "is one array. Give the folder that has a file for each image.",
    b"PK\x03\x04": "is a zip archive or PyTorch's pickle. Unpack an archive, and give what it holds.",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first.",
    b"\x80": f"is a pickle, which capt never loads. {_KINDS}",
    b"\xff\xfe": "is UTF-16 text. Save it as ASCII or UTF-8.",
}
_ROWS_TRIED = 20


def open_stores(paths: Sequence[Path]) -> list[Store]:
    stores = [store for path in paths for store in (_in_folder(path) if path.is_dir() else [_file(path)])]
    return list({store.path.resolve(): store for store in stores}.values())


def _file(path: Path) -> Store:
    with opened(path) as file:
        start = file.read(256)
    if start.startswith(HDF5_SIGNATURE):
        return DetectionsFile(path)
    for mark, problem in _OTHER_FILES.items():
        if start.lstrip().startswith(mark):
            raise InputError(f"{path} {problem}")
    return BottomUpFile(path)


def _in_folder(folder: Path) -> list[Store]:
    """The folder itself, the features that its boxes belong to, or what it holds."""
    if suffix := next(filter(folder.name.endswith, BOX_SUFFIXES), None):
        features = folder.with_name(folder.name.removesuffix(suffix) + "_att")
        if not features.is_dir():
            raise InputError(f"{folder} holds boxes. Put their features beside it, in {features.name}.")
        return [ArrayFolder(features)]
    if array_files(folder):
        return [ArrayFolder(folder)]
    inside = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    folders = [path for path in inside if path.name.endswith("_att") and path.is_dir()]
    if len(folders) > 1:
        names = listing(path.name for path in folders)
        raise InputError(f"{folder} has the features {names}. Give one of them.")
    files = [path for path in inside if re.search(r"\.tsv(\.\d+)?$", path.name)]
    if not (folders or files):
        raise InputError(f"{folder} holds no features. {_KINDS}")
    return [*map(ArrayFolder, folders), *map(_file, files)]


def common_width(stores: Sequence[Store]) -> int:
    """From the first rows alone, so that it takes no longer for 100 GB than for one."""
    widths = {_width(store): store.path for store in stores}
    if len(widths) > 1:
        each = listing(f"{path} has {width:,}" for width, path in widths.items())
        raise InputError(f"The features to import differ in width: {each}. Import one kind into each run.")
    return next(iter(widths))


def _width(store: Store) -> int:
    widths, faults = [], []
    with store.reading() as read:
        for item in islice(store.scan(), _ROWS_TRIED):
            try:
                if item.fault:
                    raise Damaged(item.fault)
                widths.append(as_regions(read(item))[0].features.shape[1])
            except Damaged as fault:
                faults.append(f"{item.place}, cannot be imported: {fault}.")
            if widths and widths.count(widths[-1]) > 1:  # One row alone may be the odd one.
                return int(widths[-1])
    if widths:
        return int(widths[0])
    raise InputError(f"{faults[0] if faults else f'{store.path} holds no features.'} {_KINDS}")
