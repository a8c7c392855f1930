import json
import shutil
import sys
from pathlib import Path

import pytest
from gpus import NO_KERNELS, gpus


@pytest.fixture
def doctor(capt, tmp_path, monkeypatch):
    """On a machine with no Java, no driver and no models."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("STANZA_RESOURCES_DIR", str(tmp_path))
    monkeypatch.setattr("capt.core.metrics.corenlp.cache_folder", lambda: tmp_path)

    def run(flags=""):
        said = capt("doctor", "--json", *flags.split())
        answer = json.loads(said.out)
        assert said.code == (0 if answer["ready"] else 1)
        assert all(bool(check["fix"]) == (check["state"] != "ok") for check in answer["checks"])
        return {check["name"]: check for check in answer["checks"]}

    return run


def problems(checks):
    return {name: check["fix"] for name, check in checks.items() if check["state"] == "problem"}


def program(name, script):
    Path(name).write_text(f"#!/bin/sh\n{script}\n")
    Path(name).chmod(0o755)


def test_what_is_missing_is_a_problem_only_for_a_pipeline_that_needs_it(doctor):
    checks = doctor()
    assert not problems(checks)
    assert {checks[name]["state"] for name in ("java", "stanza default_fast")} == {"optional"}
    assert {checks[name]["state"] for name in ("device", "precision", "disk")} == {"ok"}

    fixes = problems(doctor("--set score.metrics=spice --set triples.parser=stanza"))
    assert list(fixes) == ["java", "stanza default_fast", "CoreNLP, for SPICE"]
    for fix, command in zip(
        fixes.values(), ["apt install", "capt fetch stanza", "capt fetch spice"], strict=True
    ):
        assert command in fix


def test_java_is_run_and_not_only_found(doctor):
    program("java", "echo 'openjdk version \"21.0.1\"' >&2")
    assert "21.0.1" in doctor()["java"]["detail"]
    program("java", "exit 1")
    assert problems(doctor("--set score.metrics=meteor")) == {"java": "Install Java again."}


def test_a_damaged_recipe_does_not_stop_the_other_checks(doctor):
    Path("pipeline.toml").write_text("[xe\n")
    checks = doctor()
    assert list(problems(checks)) == ["recipe"] and checks["device"]["state"] == "ok"


@pytest.mark.parametrize(
    ("flags", "name", "fix"),
    [
        ("--device cuda:99", "device", "cpu"),
        ("--model absent.h5", "model", ""),
        ("--run-dir references.json/run", "disk", "--run-dir"),
    ],
)
def test_a_setting_that_this_machine_cannot_meet_is_named(doctor, flags, name, fix):
    assert fix in problems(doctor(flags))[name]


def test_emulated_bfloat16_is_a_problem(doctor, monkeypatch):
    monkeypatch.setattr("capt.core.hardware._native_bfloat16", lambda device: False)
    assert doctor()["precision"]["detail"].startswith("float32")
    assert list(problems(doctor("--set precision=bfloat16"))) == ["precision"]


def test_a_gpu_that_torch_cannot_use_is_pointed_out(doctor, monkeypatch):
    program("nvidia-smi", "")
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    assert "CUDA_VISIBLE_DEVICES" in doctor()["GPUs"]["fix"]
    with gpus(NO_KERNELS):
        checks = doctor()
    assert "no kernel image" in checks["GPUs"]["detail"] and checks["device"]["detail"].startswith("cpu")


def test_a_full_disk_is_a_problem(doctor, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=5_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert "Only 5 MB" in doctor()["disk"]["detail"]


def test_a_library_that_does_not_import_gives_no_traceback(doctor, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert problems(doctor()).keys() == {"torch", "device"}
