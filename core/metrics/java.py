"""Running pycocoevalcap's jars: with a time limit, writing nothing beside them, and leaving no process."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from ..errors import CaptError, InputError, first_line

TIME_LIMIT = 3600.0

# Numbers and text must not depend on the user's locale, and nothing goes to /tmp/hsperfdata.
_OPTIONS = ["-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US", "-XX:-UsePerfData"]


def find_java(needed_by: str) -> str:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java") or (home and shutil.which("java", path=Path(home, "bin")))
    if not java:
        raise InputError(
            f"{needed_by} needs Java, and there is no `java` on the PATH. Install it, for example with "
            "`apt install default-jre-headless` or `conda install openjdk`."
        )
    return java


def java_version(needed_by: str) -> int:
    """The major version. Java 8 and older call themselves 1."""
    said = run_program(needed_by, [find_java(needed_by), "-version"], TIME_LIMIT).stderr
    found = re.search(r'version "(\d+)', said)
    if not found:
        raise CaptError(f"{needed_by} needs Java, and `java -version` names no version. Install Java again.")
    return int(found[1])


def shipped(name: str, needed_by: str) -> Path:
    """A file or folder of pycocoevalcap, found without importing it."""
    package = find_spec("pycocoevalcap")
    for folder in (package and package.submodule_search_locations) or ():
        if (path := Path(folder, name)).exists():
            return path
    raise InputError(f"{needed_by} needs pycocoevalcap's {name}. Run `pip install pycocoevalcap==1.2`.")


def run_java(
    title: str, arguments: Sequence[str | Path], time_limit: float, lines: Sequence[str] = ()
) -> str:
    """Gives Java the lines as its input, and returns its output."""
    command = [find_java(title), *_OPTIONS, *arguments]
    return run_program(title, command, time_limit, "".join(f"{line}\n" for line in lines)).stdout


def run_program(
    title: str, command: Sequence[str | Path], time_limit: float, text: str = ""
) -> subprocess.CompletedProcess[str]:
    try:
        with _process_group() as group:
            finished = subprocess.run(
                command,
                input=text,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=time_limit,
                process_group=group,
            )
    except subprocess.TimeoutExpired:
        raise CaptError(
            f"{title} was stopped after {time_limit:g} seconds. Allow more with --time-limit."
        ) from None
    except OSError as error:
        raise CaptError(f"{title} could not be started ({first_line(error)}). Install it again.") from error
    if finished.returncode:
        cause = _cause(f"{finished.stdout}\n{finished.stderr}")
        raise CaptError(f"{title} failed with status {finished.returncode} ({cause}). Mend that and rerun.")
    return finished


@contextmanager
def _process_group() -> Iterator[int]:
    """A group whose processes all die when the block ends, and also if this process is killed outright.

    Its leader waits on a pipe from us, which closes in either case.
    """
    command = ["/bin/sh", "-c", "read _; kill -9 0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid


def _cause(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()] or ["it printed nothing"]
    telling = (line for line in lines if re.search(r"\w(Exception|Error)\b|\[ERROR\]", line))
    return next(telling, lines[-1])[:400]
