"""What holds for every stage in stages/pipeline.py, and so for any that is added."""

import inspect
import multiprocessing
import os
import pickle
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from capt.core.errors import InputError
from capt.core.shard import Shard
from capt.stages import pipeline
from capt.stages.engine.stage import Stage
from capt.stages.settings.configuration import recipe_names, setting_fields
from capt.stages.workspace import Workspace

pytestmark = pytest.mark.small_project

STAGES = list(pipeline.stages().values())
every_stage = pytest.mark.parametrize("stage", STAGES, ids=pipeline.NAMES)


def spawned():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@pytest.fixture(scope="module")
def other_process():
    with spawned() as pool:
        yield pool


@every_stage
def test_it_looks_like_a_function_with_a_docstring_of_its_own(stage):
    assert pipeline.stages()[stage.name] is stage and stage.__name__ == stage.name.replace("-", "_")
    assert inspect.getdoc(stage) not in (None, "", inspect.getdoc(Stage))
    first, *others = inspect.signature(stage).parameters.values()
    assert first.name == "workspace" and {each.kind for each in others} == {inspect.Parameter.KEYWORD_ONLY}
    assert [each.name for each in others] == ["out", "force", "shard", "progress"]
    assert pickle.loads(pickle.dumps(stage)) is stage


@every_stage
def test_its_work_is_where_its_declaration_says(stage):
    needed = ["run_shard", "join"] if stage.sharding else ["run"]
    assert all(callable(getattr(stage.work(), name, None)) for name in needed)


@pytest.mark.parametrize("stage", [stage for stage in STAGES if not stage.sharding], ids=str)
def test_a_shard_of_one_that_cannot_be_divided_is_refused(new, stage):
    with pytest.raises(InputError, match=stage.name):
        stage(Workspace.open(), shard=Shard(0, 2))


@every_stage
def test_another_process_can_call_it_and_needs_no_torch_until_it_works(trained, other_process, stage):
    workspace, works = Workspace.open(), stage.kind == "cpu"
    other_process.submit(os.chdir, Path.cwd()).result()
    outcome = other_process.submit(stage, workspace, force=works).result()
    assert (outcome.stage, outcome.path) == (stage.name, stage.path(workspace))
    assert outcome.ran == (works and not stage.unused(workspace))
    assert not other_process.submit(eval, "'torch' in __import__('sys').modules").result()


@pytest.mark.slow
def test_another_process_does_the_work_of_each_alike(trained):
    workspace = Workspace.open(run_dir="spawned")
    used = [stage for stage in STAGES if not stage.skipped(workspace)]
    with spawned() as pool:
        assert all(pool.submit(stage, workspace).result().ran for stage in used)
    for stage in used:
        assert stage.output.record(workspace).digest == stage.output.record(Workspace.open()).digest


@every_stage
def test_it_has_a_command_with_its_docstring_and_its_flags(run_capt, monkeypatch, stage):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 200)  # so that no flag is cut short
    words = run_capt(f"{stage.name} --help").out.split()
    assert " ".join(inspect.getdoc(stage).split()) in " ".join(words)
    assert {"--out", "--force", "--set", "--run-dir", *(flag.name for flag in stage.flags)} <= set(words)
    assert ("--shard" in words) == bool(stage.sharding)
    assert {flag.key for flag in stage.flags} <= setting_fields().keys()
    assert set(re.findall(r"\w+\.\w+", stage.memory_setting)) <= setting_fields().keys()


@pytest.mark.parametrize("recipe", recipe_names())
def test_each_reads_only_what_earlier_ones_make(tmp_path, recipe):
    workspace, made = Workspace.open(recipe, tmp_path), set()
    for stage in STAGES:
        assert {file for each in stage.inputs(workspace) for file in each.files} <= made, stage
        made.add(stage.output.name)
