"""Pictures that are inside a source become files of the run."""

from pathlib import Path

from ...artifacts.storage.files import write_unsynced
from ...core.progress import Progress
from ..workspace import Workspace
from .gathering import Gathered


def unpacked_folder(workspace: Workspace) -> Path:
    return workspace.run_dir.absolute() / "unpacked"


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
