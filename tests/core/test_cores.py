import os

import pytest

from capt.core import cores


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """One of 8 cores, whose files are in a folder."""
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(cores, "CHOSEN", set())
    monkeypatch.setattr(cores, "_allowed", lambda: set(range(8)))
    monkeypatch.setattr(cores, "_PROC", tmp_path)
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"self/cgroup": "0::/\n", "cpu.max": "max 100000\n"}, 8),
        ({"self/cgroup": "0::/\n", "cpu.max": "250000 100000\n"}, 3),
        ({"self/cgroup": "0::/a/b\n", "a/b/cpu.max": "max 100000\n", "a/cpu.max": "50000 100000\n"}, 1),
        (
            {
                "self/cgroup": "2:cpu,cpuacct:/\n",
                "cpu,cpuacct/cpu.cfs_quota_us": "-1\n",
                "cpu,cpuacct/cpu.cfs_period_us": "10\n",
            },
            8,
        ),
        (
            {
                "self/cgroup": "2:cpu:/docker/x\n",
                "cpu/cpu.cfs_quota_us": "40\n",
                "cpu/cpu.cfs_period_us": "10\n",
            },
            4,
        ),
    ],
)
def test_a_quota_limits_the_threads(machine, files, expected):
    machine(files)
    with cores.fitting_threads():
        pass
    assert cores.usable_cores() == expected
    assert os.environ.get("OMP_NUM_THREADS") == (str(expected) if expected < 8 else None)


def test_slurm_limits_them_and_the_user_has_the_last_word(machine):
    os.environ |= {"SLURM_CPUS_PER_TASK": "2", "OMP_NUM_THREADS": "5"}
    with cores.fitting_threads():
        pass
    assert (cores.usable_cores(), os.environ["OMP_NUM_THREADS"], cores.CHOSEN) == (2, "5", set())


@pytest.mark.parametrize(
    ("busy", "threads", "policy"),
    [([3], "", "passive"), ([], "", None), ([8, 9], "", None), ([3], "4", None)],
)
def test_threads_sleep_only_if_another_program_takes_a_core_that_they_need(
    machine, monkeypatch, busy, threads, policy
):
    def after(seconds):
        ticks = seconds * os.sysconf("SC_CLK_TCK")
        machine(
            {
                "stat": "".join(
                    f"cpu{n} {ticks * (n in busy)} 0 0 {ticks * (n not in busy)}\n" for n in range(10)
                )
            }
        )
        monkeypatch.setattr("time.monotonic", lambda: seconds)

    os.environ["OMP_NUM_THREADS"] = threads
    monkeypatch.setattr("time.process_time", float)
    after(5)
    with cores.fitting_threads():
        after(6)
    assert os.environ.get("OMP_WAIT_POLICY") == policy
