"""What a job asks of sbatch, and where its output goes."""

import getpass
import re
from collections.abc import Mapping
from pathlib import Path

from ...artifacts.submission import Submission
from .plan import Planned

_OTHER_GPU_OPTIONS = ("--gpus=", "--gpus-per-node=", "--gpus-per-socket=", "--gpus-per-task=")


def sbatch_options(job: Planned, submission: Submission) -> list[str]:
    """All but the dependencies. The user's own come last, and so have the last word."""
    asked = job.resources
    values = {
        "job-name": _job_name(job, submission),
        "output": _log_pattern(job, submission),
        "open-mode": "append",
        "partition": asked.partition,
        "account": asked.account,
        "time": asked.time,
        "array": f"0-{asked.shards - 1}" if asked.shards > 1 else None,
        "nodes": asked.nodes,
        "ntasks-per-node": asked.processes if asked.launcher == "srun" else 1,
        "cpus-per-task": asked.cpus_per_task,
        "mem": asked.memory,
        "gres": _generic_resources(job),
        "signal": f"USR1@{asked.warning}",
        "kill-on-invalid-dep": "yes",
    }
    own = [option for option in asked.options if not option.startswith(("--dependency=", "--gres="))]
    return [*(f"--{name}={value}" for name, value in values.items() if value), "--requeue", *own]


def _generic_resources(job: Planned) -> str:
    """One list: sbatch keeps only the last --gres, so one for scratch space would drop the GPUs.

    GPUs that the user's options ask for, in any of sbatch's ways, take the place of capt's own request.
    """
    asked = job.resources
    otherwise = any(option.startswith(_OTHER_GPU_OPTIONS) for option in asked.options)
    by_name = {"gpu": [f"gpu:{asked.gpus}"]} if asked.gpus and not otherwise else {}
    for option in asked.options:
        if option == "--gres=none":
            by_name = {}
        elif option.startswith("--gres="):
            entries = option.removeprefix("--gres=").split(",")
            by_name |= {name: [e for e in entries if _name(e) == name] for name in map(_name, entries)}
    return ",".join(entry for entries in by_name.values() for entry in entries)


def _name(entry: str) -> str:
    """Of an entry of --gres, which is name[[:type]:count]."""
    return entry.partition(":")[0]


def dependency(job: Planned, ids: Mapping[str, str]) -> list[str]:
    """One option, or none: a second would replace the first."""
    kinds = {"afterok": job.needs, "afterany": job.follows}
    conditions = [":".join([kind, *(ids[name] for name in names)]) for kind, names in kinds.items() if names]
    conditions += filter(None, [_own_value(job, "dependency")])
    return [f"--dependency={','.join(conditions)}"] if conditions else []


def log_of(job: Planned, submission: Submission, id: str, shard: int) -> Path:
    """sbatch's pattern, filled in as far as it can be before the job starts."""
    pattern = _own_value(job, "output") or _log_pattern(job, submission)
    if "\\" in pattern:
        return Path(re.sub(r"\\(.)", r"\1", pattern, flags=re.DOTALL)).absolute()
    known = {"%": "%", "A": id, "u": getpass.getuser()}
    known |= {"a": str(shard)} if job.task.shards > 1 else {"j": id}
    known["x"] = _own_value(job, "job-name") or _job_name(job, submission)
    return Path(re.sub(r"%(.)", lambda found: known.get(found[1], found[0]), pattern)).absolute()


def _log_pattern(job: Planned, submission: Submission) -> str:
    path = str(submission.note(job.name, None, ""))
    if "\\" in path:  # To sbatch this means "replace nothing", so an array's tasks have to share a log.
        return path.replace("\\", "\\\\") + ".log"
    return path.replace("%", "%%") + ".%a" * (job.task.shards > 1) + ".log"


def _job_name(job: Planned, submission: Submission) -> str:
    return re.sub(r"[^\w.,=+-]+", "-", f"{submission.directory.name}.{job.name}")


def _own_value(job: Planned, name: str) -> str | None:
    given = [option for option in job.resources.options if option.startswith(f"--{name}=")]
    return given[-1].partition("=")[2] if given else None
