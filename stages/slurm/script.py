"""A job as a file for sbatch, written to be read. No path or value can break out of its quotes."""

import os
import re
import shlex
import sys
from pathlib import Path

from ...artifacts.submission import Submission
from ..settings.slurm import Resources
from .options import sbatch_options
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
    return " \\\n    ".join(
        [
            # As a variable, since the torchrun of an older torch refuses the flag.
            f"TORCH_ELASTIC_SHUTDOWN_TIMEOUT={asked.warning}",
            f'{srun} "${{python[@]}}" -m torch.distributed.run',
            f"--nnodes={asked.nodes} --nproc-per-node={asked.processes} "
            + (meeting if asked.nodes > 1 else "--standalone"),
            "--signals-to-handle=SIGTERM,SIGINT,SIGUSR1 --no-python",
        ]
    )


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
