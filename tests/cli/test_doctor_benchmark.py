"""`doctor --benchmark`, at toy sizes. Its rates are looked at, and its times are not."""

import pytest
from command_runner import assert_refusal

from capt.core.errors import CaptError
from capt.core.models.layers import additive, layout
from capt.stages import benchmark


@pytest.fixture(autouse=True)
def _toy_sizes(monkeypatch):
    widths = dict.fromkeys(
        ["feature_width", "width", "bottom_width", "embedding_width", "attention_width"], 8
    )
    monkeypatch.setattr(benchmark, "SIZES", benchmark.SIZES | widths | {"words": 30, "max_length": 4})
    monkeypatch.setattr(benchmark, "SECONDS", 0)


def doctor(capt, *flags):
    return capt("doctor", "--benchmark", "--device", "cpu", "--set", "precision=float32", *flags)


def test_every_way_agrees_and_the_forecast_follows_from_the_rates(capt):
    packed, static = doctor(capt, "--json").json["ways"]
    assert (packed["is_chosen"], static["is_chosen"], static["way"]) == (True, False, "static shapes")
    assert all(task["error"] < 1e-4 for way in (packed, static) for task in way["tasks"])
    xe, scst, beam = (task["a_second"] for task in packed["tasks"])
    assert packed["coco_hours"] * 3600 == pytest.approx(566_435 * 30 * (1 / xe + 1 / scst) + 305_000 / beam)


def test_a_wrong_gradient_is_found(capt, monkeypatch):
    right = additive._ScoreLoop.backward
    monkeypatch.setattr(additive._ScoreLoop, "backward", lambda *of: (0 * right(*of)[0], None, None))
    said = doctor(capt)
    assert said.code == 1 and said.out.count("DIFFERS") == 4


def test_padding_that_counts_is_found(capt, monkeypatch):
    right = layout.Ragged.filled

    def all_real(self):
        filled, places = right(self)
        return filled._replace(mask=filled.mask | True), places

    monkeypatch.setattr(layout.Ragged, "filled", all_real)
    rows = [line for line in doctor(capt).out.splitlines() if "DIFFERS" in line]
    assert len(rows) >= 2 and all(row.startswith("static shapes") for row in rows)


@pytest.mark.parametrize(
    ("target", "fault", "task"),
    [
        (
            "captioner.Decoder.reorder",
            lambda self, cache, parents: tuple(t[parents.sort()[0]] for t in cache),
            "beam",
        ),
        (
            "search._draw",
            lambda logits, uniforms: logits.topk(2).indices[range(len(logits)), (uniforms > 0.5).long()],
            "scst",
        ),
    ],
)
def test_a_wrong_search_is_found(capt, monkeypatch, target, fault, task):
    monkeypatch.setattr(f"capt.core.models.{target}", fault)
    assert any("DIFFERS" in line and task in line for line in doctor(capt).out.splitlines())


def test_a_compiler_that_fails_is_reported_beside_the_other_ways(capt, monkeypatch):
    def broken(*_):
        raise CaptError("No compiler.")

    monkeypatch.setattr("capt.core.models.execution._compiled", broken)
    said = doctor(capt, "--set", "compile=true")
    assert said.code == 1 and "No compiler." in said.out and said.out.count("agrees") == 6


def test_a_setting_that_it_ignores_is_refused(capt):
    assert_refusal(doctor(capt, "--set", "xe.batch_size=3"), "xe.batch_size")
