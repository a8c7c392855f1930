"""Finding and fetching the jars that SPICE needs and pycocoevalcap does not ship.

They are CoreNLP 3.6.0 with its models, and Rhino: SPICE writes its results through a JavaScript engine,
and Java has had none since version 15.
"""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import platformdirs

from ..download import Download
from ..errors import CaptError, InputError, first_line, listing
from ..progress import QUIET, Progress
from .java import TIME_LIMIT, java_version, run_program


@dataclass(frozen=True)
class Jar:
    name: str
    coordinates: str
    """For Maven."""
    address: str
    """Where its makers publish it: the jar itself, or a zip file with the jar in its one folder."""


_STANFORD = "https://nlp.stanford.edu/software/stanford-corenlp-full-2015-12-09.zip"
_MOZILLA = "https://github.com/mozilla/rhino/releases/download/Rhino1_7_14_Release"

CORENLP = [
    Jar("stanford-corenlp-3.6.0.jar", "edu.stanford.nlp:stanford-corenlp:3.6.0", _STANFORD),
    Jar("stanford-corenlp-3.6.0-models.jar", "edu.stanford.nlp:stanford-corenlp:3.6.0:jar:models", _STANFORD),
]
RHINO = [
    Jar("rhino-1.7.14.jar", "org.mozilla:rhino:1.7.14", f"{_MOZILLA}/rhino-1.7.14.jar"),
    Jar("rhino-engine-1.7.14.jar", "org.mozilla:rhino-engine:1.7.14", f"{_MOZILLA}/rhino-engine-1.7.14.jar"),
]

CHECKSUMS = {
    "stanford-corenlp-3.6.0.jar": "sha256:d341d5863276f55782c5ef73212222d6b3b48e02ae1951ab6de7618d28b12742",
    "stanford-corenlp-3.6.0-models.jar": (
        "sha256:d285157bd7887ee3018094b5dbae092e49088b023361ccdb550ee1daf9b2c9bd"
    ),
    "stanford-corenlp-full-2015-12-09.zip": "sha1:55c9d653eb30ace7d5a60eb3138e424f9442e539",
    "rhino-1.7.14.jar": "sha256:c9290b0d801bf0dbbbc44338e0f769b7650a0c5d04e6bb1aeb85775c0211b003",
    "rhino-engine-1.7.14.jar": "sha256:961ed9bb342419d6cbf9a2064508c359e9a25cd636182030584b1b742c3f9928",
}
"""Of each file as it is downloaded. The jars in Stanford's zip file need not be Maven's, byte for byte."""

_MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("capt") / "spice"


def _missing(jars: Sequence[Jar], folder: Path) -> list[Jar]:
    """A jar that was cut short, or is really an error page, counts as missing."""
    return [jar for jar in jars if not zipfile.is_zipfile(folder / jar.name)]


def find_jars(corenlp_dir: Path | None) -> list[Path]:
    """CoreNLP from the folder named or else the cache, and Rhino from either."""
    folder = corenlp_dir or cache_folder()
    fetch = f"`capt fetch spice --corenlp-dir {corenlp_dir}`" if corenlp_dir else "`capt fetch spice`"
    if missing := _missing(CORENLP, folder):
        raise InputError(
            f"SPICE needs CoreNLP 3.6.0, and {folder} has no whole {listing(jar.name for jar in missing)}. "
            f"Run {fetch}, or name a folder that has it with --corenlp-dir."
        )
    corenlp = [folder / jar.name for jar in CORENLP]
    for place in (folder, cache_folder()):
        if not _missing(RHINO, place):
            return corenlp + [place / jar.name for jar in RHINO]
    if java_version("SPICE") >= 15:
        raise InputError(f"On Java 15 and later SPICE needs Rhino, which is not in {folder}. Run {fetch}.")
    return corenlp


def fetch_jars(
    corenlp_dir: Path | None = None, time_limit: float = TIME_LIMIT, progress: Progress = QUIET
) -> Path:
    """Fetches what the folder lacks, and returns the folder. If it is read-only, Rhino goes to the cache."""
    folder = corenlp_dir or cache_folder()
    _fetch(CORENLP, folder, time_limit, progress)
    read_only = not os.access(folder, os.W_OK)
    _fetch(RHINO, cache_folder() if read_only and _missing(RHINO, folder) else folder, time_limit, progress)
    return folder


def jars_download(corenlp_dir: Path | None, time_limit: float) -> Download:
    return Download(
        "CoreNLP, for SPICE",
        lambda: find_jars(corenlp_dir)[0].parent,
        lambda progress: fetch_jars(corenlp_dir, time_limit, progress),
    )


def _fetch(jars: Sequence[Jar], folder: Path, time_limit: float, progress: Progress) -> None:
    if not (missing := _missing(jars, folder)):
        return
    maven = shutil.which("mvn")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fetching-", dir=folder) as name:
            scratch = Path(name).absolute()
            for jar in missing:
                if maven:
                    _from_maven(maven, jar, scratch, time_limit, progress)
                else:
                    _from_makers(jar, scratch, progress)
                (scratch / jar.name).replace(folder / jar.name)
    except OSError as error:
        raise CaptError(
            f"{folder} could not be written ({error.strerror}). Name another folder with --corenlp-dir."
        ) from error


def _from_maven(maven: str, jar: Jar, scratch: Path, time_limit: float, progress: Progress) -> None:
    progress.note(f"Fetching {jar.name} through Maven.")
    command = [maven, "--batch-mode", "--quiet", _MAVEN_COPY]
    options = [f"-Dartifact={jar.coordinates}", f"-DoutputDirectory={scratch}"]
    # A repository of its own keeps a second copy of the models, 378 MB, out of the user's home.
    options.append(f"-Dmaven.repo.local={scratch / 'repository'}")
    run_program(f"Maven, fetching {jar.name},", [*command, *options], time_limit)
    _check(jar, scratch / jar.name)


def _from_makers(jar: Jar, scratch: Path, progress: Progress) -> None:
    download = scratch / jar.address.rpartition("/")[2]
    try:
        if not download.exists():
            _download(jar.address, download, progress)
            _check(jar, download)
        if download.suffix == ".zip":
            with zipfile.ZipFile(download) as archive:
                Path(archive.extract(f"{download.stem}/{jar.name}", scratch)).replace(scratch / jar.name)
    except (OSError, HTTPException, zipfile.BadZipFile, KeyError) as error:
        raise _not_fetched(jar, f"{jar.address}: {first_line(error)}") from error


def _download(address: str, path: Path, progress: Progress) -> None:
    with urlopen(address, timeout=60) as response, path.open("wb") as file:
        megabytes = -(-int(response.headers.get("Content-Length", 0)) // 10**6)
        with progress.task(f"Fetching {path.name}", megabytes, "MB") as advance:
            while block := response.read(10**6):
                file.write(block)
                advance(1)


def _check(jar: Jar, download: Path) -> None:
    if not download.is_file():
        raise _not_fetched(jar, "no file came")
    algorithm, _, expected = CHECKSUMS[download.name].partition(":")
    with download.open("rb") as file:
        found = hashlib.file_digest(file, algorithm).hexdigest()
    if found != expected:
        raise _not_fetched(jar, f"the {algorithm} checksum of {download.name} is {found}, and not {expected}")


def _not_fetched(jar: Jar, cause: str) -> CaptError:
    return CaptError(
        f"{jar.name} could not be fetched ({cause}). Check the connection, or run `capt fetch spice` on "
        "a machine that has Maven, copy its folder here and name it with --corenlp-dir."
    )
