"""The benchmark's rows at toy sizes, with no clock: they run, and they count the arithmetic rightly."""

from importlib import import_module
from pathlib import Path

import pytest
from torch.utils.flop_counter import FlopCounterMode

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def speed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
        patch.setattr(import_module("speed_rows.work"), "CACHE", tmp_path_factory.mktemp("speed"))
        yield import_module("speed")


class CountingWatch:
    """Ends a contender after two laps, and keeps what torch multiplied in the second."""

    def __init__(self, counter):
        self.counter, self.totals = counter, []

    def now(self):
        return 0.0

    def lap(self, items, operations=0, **notes):
        self.totals.append(self.counter.get_total_flops())
        self.items, self.claimed, self.notes = items, operations, notes
        return len(self.totals) < 2

    @property
    def multiplied(self):
        return self.totals[1] - self.totals[0]


@pytest.mark.parametrize(
    "name", ["xe", "graph_xe", "scst", "graph_scst", "beam", "graph_beam", "mil", "att_r"]
)
def test_a_row_claims_the_arithmetic_that_capt_does_and_the_plain_version_does_more(speed, name):
    row, setup, watches = speed.ROWS[name], speed.Setup(speed.SMALL, "cpu", "float32", 1), {}
    if row.graph is not None:
        speed.Work(setup.size, row.graph).train_once(setup.hardware())
    for who, contender in row.contenders.items():
        with FlopCounterMode(display=False) as counter:
            watches[who] = CountingWatch(counter)
            contender(setup, watches[who])
    capt, plain = watches["capt"], watches["plain"]
    assert 0.9 < capt.claimed / capt.multiplied < 1.01  # torch does not count products with a vector
    assert plain.multiplied > capt.multiplied
    assert (capt.items, capt.notes.get("captions")) == (plain.items, plain.notes.get("captions"))
