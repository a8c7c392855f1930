"""A job as sbatch gets it: options, and a file written to be read. No value can break out of its quotes."""

import getpass
import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from ...artifacts.submission import Submission
from ..settings.slurm import Resources
from .plan import Planned

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\udc80-\udcff]")

_SCRIPT = """\
#!/bin/bash
{comments}
{directives}

set -e
submission={folder}
notes=$submission/{notes}
rm -f "$notes.stop" "$notes.exit"
trap 'echo $? > "$notes.exit"' EXIT
trap 'exit 143' TERM  # The job is cancelled, or Slurm takes it back: either way it must not requeue itself.
trap 'echo "This line failed with exit code $?: $BASH_COMMAND" >&2' ERR
cd {working_directory}
{setup}
trap - ERR

python=({python})
job=("${{python[@]}}" -m capt.cli job "$submission" {name})

# Slurm warns the processes before the time limit, and they save. A launcher hides their exit code, so the
# first to end writes it into this file.
export CAPT_EXIT_FILE=$notes.stop
status=0
{steps} || status=$?

if [[ -e $CAPT_EXIT_FILE && $(<"$CAPT_EXIT_FILE") = 75 ]]; then
    "${{job[@]}}" stopped  # This fails if the job is getting nowhere.
    for pause in 0 5 20; do  # A busy controller may time out.
        sleep $pause
        scontrol requeue "{own_id}" && exit 75
    done
    echo 'The job is not requeued. Its work is saved, and `capt submit` goes on from there.' >&2
    exit 75
fi
exit $status
"""

_OTHER_GPU_OPTIONS = ("--gpus=", "--gpus-per-node=", "--gpus-per-socket=", "--gpus-per-task=")


def script(job: Planned, submission: Submission) -> str:
    asked, is_array = job.resources, job.task.shards > 1
    comments = [
        f"{job.name}, written by `capt submit`. Its settings are frozen in settings.json, beside this file.",
        *([f"It needs: {', '.join(job.needs)}"] if job.needs else []),
        *([f"It waits for the end of: {', '.join(job.follows)}"] if job.follows else []),
    ]
    directives = [_directive(option) for option in sbatch_options(job, submission) if fits_directive(option)]
    threads = f" OMP_NUM_THREADS={asked.cpus}" if asked.cpus else ""
    steps = [f'{_srun(asked)} --nodes=1 --ntasks=1 "${{job[@]}}" share'] if job.task.cell else []
    return _SCRIPT.format(
        comments="\n".join(f"# {comment}" for comment in comments),
        directives="\n".join(directives),
        folder=quoted(submission.folder),
        notes=quoted(job.name) + ".$SLURM_ARRAY_TASK_ID" * is_array,
        working_directory=quoted(Path.cwd()),
        setup="\n".join([f"export PYTHONSAFEPATH=1{threads}", *asked.setup]),
        python=" ".join(map(quoted, asked.python or [sys.executable])),
        name=quoted(job.name) + f' --shard "$SLURM_ARRAY_TASK_ID/{asked.shards}"' * is_array,
        steps=" &&\n".join([*steps, f'{_launcher(asked)} "${{job[@]}}" run']),
        # One task of an array has the id of the whole, which would requeue them all.
        own_id="${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID" if is_array else "$SLURM_JOB_ID",
    )


def _srun(asked: Resources) -> str:
    # srun would follow a job's --export=NONE, and some versions do not inherit its CPUs.
    return "srun --export=ALL" + (f" --cpus-per-task={asked.cpus_per_task}" if asked.cpus else "")


def _launcher(asked: Resources) -> str:
    """Even one process is a step, since Slurm's warning goes to steps."""
    if asked.nodes == asked.processes == 1:
        return _srun(asked)
    # The others may save when one dies, but may not hang. A cluster's KillOnBadExit would overrule the wait.
    srun = f"{_srun(asked)} --kill-on-bad-exit=0 --wait=120"
    if asked.launcher == "srun":
        return srun
    meeting = (
        '--rdzv-backend=c10d --rdzv-id="$SLURM_JOB_ID" \\\n'
        '    --rdzv-endpoint="$(hostname):$((20000 + SLURM_JOB_ID % 10000))"'
    )
    layout = f"--nnodes={asked.nodes} --nproc-per-node={asked.processes}"
    lines = [
        # As a variable, since the torchrun of an older torch refuses the flag.
        f"TORCH_ELASTIC_SHUTDOWN_TIMEOUT={asked.warning}",
        f'{srun} "${{python[@]}}" -m torch.distributed.run',
        f"{layout} {meeting if asked.nodes > 1 else '--standalone'}",
        "--signals-to-handle=SIGTERM,SIGINT,SIGUSR1 --no-python",
    ]
    return " \\\n    ".join(lines)


def fits_directive(option: str) -> bool:
    """A line of the script cannot hold a line break, so such an option goes on sbatch's command line."""
    return not _UNPRINTABLE.search(option)


def _directive(option: str) -> str:
    """sbatch has quotes of its own, in which only a backslash and the quote need care."""
    name, equals, value = option.partition("=")
    if not re.fullmatch(r"[\w@%+=:,./-]*", value):
        value = '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'
    return f"#SBATCH {name}{equals}{value}"


def quoted(value: object) -> str:
    """As one word of bash, on one line."""
    if not _UNPRINTABLE.search(text := str(value)):
        return shlex.quote(text)
    escaped = re.sub(r"(['\\])", r"\\\1", text)
    return "$'" + _UNPRINTABLE.sub(lambda found: f"\\x{os.fsencode(found[0]).hex()}", escaped) + "'"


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
