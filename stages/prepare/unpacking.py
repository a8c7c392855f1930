"""Pictures that are inside a source become files of the run."""

import re
from pathlib import Path

from ...artifacts.dataset import Dataset
from ...artifacts.image_folder import is_file
from ...artifacts.storage.files import write_unsynced
from ...core.progress import Progress
from ..workspace import Workspace
from .gathering import Gathered

_UNPACKED = re.compile(r"/unpacked/[0-9a-f]{24}\.\w+$")


def unpacked_folder(workspace: Workspace) -> Path:
    return workspace.run_dir.absolute() / "unpacked"


def lost_pictures(dataset: Dataset) -> list[str]:
    """As when a run was renamed, or the cell of a sweep that unpacked them was deleted."""
    paths = (f"{dataset.root}/{entry.file}" for entry in dataset.entries)
    return [path for path in paths if _UNPACKED.search(path) and not is_file(path)]


def unpack(gathered: Gathered, folder: Path, progress: Progress) -> None:
    """Files are named after their content, so one that has the right size is kept."""
    wanted = {Path(image.file).name for source in gathered.packed for image in source.images}
    with progress.task("unpack", len(wanted), "images") as advance:
        for pictures in [stream for source in gathered.packed for stream in source.pictures]:
            for name, content in pictures():
                if name in wanted:
                    wanted.remove(name)
                    if not ((path := folder / name).is_file() and path.stat().st_size == len(content)):
                        write_unsynced(path, content)
                    advance(1)
