import json
import os
import signal
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest
from command_runner import assert_refusal

from capt.artifacts.dataset import Entry, read_dataset, write_entries
from capt.artifacts.storage.record import Provenance, digest_of
from capt.core.charts.chart import FIGCAP_TYPES, Claim
from capt.core.charts.synthesis import figcap
from capt.core.errors import CaptError
from capt.core.processes import in_processes
from capt.stages.synthesize import work as synthesize


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def drawn(monkeypatch):
    """The numbers of the charts that get drawn."""
    numbers, draw = [], figcap.Figure.draw
    monkeypatch.setattr(synthesize, "usable_cores", lambda: 1)
    monkeypatch.setattr(figcap.Figure, "draw", lambda self: numbers.append(self.index) or draw(self))
    return numbers


@pytest.fixture
def make(run_capt):
    def charts(out, *flags, code=0, **settings):
        options = [f"--set=synthesize.{key}={value}" for key, value in settings.items()]
        run_capt(["synthesize", "charts", "--out", out, *flags, *options], code)
        return None if code else read_dataset(Path(out, "dataset.json"))

    return charts


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def test_any_number_of_processes_gives_the_same_bytes(make, monkeypatch):
    monkeypatch.setattr(synthesize, "_WORTH_A_PROCESS", 1)
    for cores in (1, 3):
        monkeypatch.setattr(synthesize, "usable_cores", lambda cores=cores: cores)
        dataset = make(f"on{cores}", count=10)
    assert files("on1") == files("on3") and len(files("on1")) == 11
    assert [entry.split for entry in dataset.entries] == ["train"] * 8 + ["val", "test"]
    assert not dataset.edited
    for entry in dataset.entries:
        assert entry.labels == entry.chart.labels == [box[4] for box in entry.boxes]
        assert len(entry.captions) == 5 and entry.facts
        assert all(label in caption for label in entry.labels for caption in entry.captions)


def test_more_training_charts_leave_the_others_as_they_were(make, drawn):
    few = make("few", count=15, val=5, test=5, images="pictures")
    more = make("more", count=20, val=5, test=5, images="pictures")
    assert len(drawn) == 20
    assert more.split("val") == few.split("val") and more.split("test") == few.split("test")
    for split, each in (("train", 2), ("val", 1), ("test", 1)):
        assert Counter(e.chart.type for e in more.split(split)) == dict.fromkeys(FIGCAP_TYPES, each)


def test_other_captions_share_the_pictures_and_swapping_changes_only_the_test(make, drawn):
    sizes = {"count": 3, "val": 1, "test": 1, "images": "pictures"}
    detailed, brief = make("d", **sizes), make("h", captions="high-level", references=2, **sizes)
    assert drawn == [0, 8, 9]
    for long, short in zip(detailed.entries, brief.entries, strict=True):
        assert (long.file, long.boxes, long.chart) == (short.file, short.boxes, short.chart)
        assert len(short.captions) == 2 and short.captions[0] not in long.captions
    *same, swapped = make("s", "--swapped", **sizes).entries
    assert same == detailed.entries[:2] and drawn[3:] == [9]
    assert swapped.id == "9-swapped" and swapped.file != detailed.entries[2].file
    assert not set(swapped.labels) & set(detailed.entries[2].labels)


def test_a_stopped_job_goes_on_and_only_damaged_or_outdated_pictures_are_drawn_again(
    make, drawn, monkeypatch
):
    captions = figcap.Figure.captions
    with monkeypatch.context() as stopping:
        stopping.setattr(
            figcap.Figure,
            "captions",
            lambda self, *rest: (
                (self.index == 2 and signal.raise_signal(signal.SIGTERM)) or captions(self, *rest)
            ),
        )
        make("out", count=4, code=75)
    assert not Path("out/dataset.json").exists()
    cut = Path("out/images/chart-0-000001.png")
    cut.write_bytes(cut.read_bytes()[:-100])
    make("out", count=4)
    assert drawn == [0, 1, 2, 1, 3]
    make("unbroken", count=4)
    assert files("out") == files("unbroken")

    drawn.clear()
    monkeypatch.setattr(figcap, "DRAWING_VERSION", 0)
    make("out", count=1)
    assert drawn == [0]


def test_splits_larger_than_the_count_are_refused(run_capt):
    result = run_capt("synthesize charts --out out --count 10 --val 6 --test 5", code=2)
    assert_refusal(result, "synthesize.count", "10", "6", "5")


def test_a_dataset_is_written_without_being_held():
    facts = [Claim("maximum", "Grün"), Claim("less", "Rot", "Grün")]
    entries = (Entry(id, f"{id}.png", "train", [f"{id} " * 2000], facts=facts) for id in range(500))
    tracemalloc.start()
    write_entries(Path("dataset.json"), Path(), entries, Provenance())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("dataset.json").stat().st_size / 10
    document = json.loads(Path("dataset.json").read_bytes())
    assert document["digest"] == digest_of(document["images"])
    assert read_dataset(Path("dataset.json")).entries[-1].facts == facts


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_is_an_error_and_no_hang():
    with (
        pytest.raises(CaptError, match="killed"),
        in_processes(die, range(4), 2) as results,
    ):
        list(results)


def test_scenes_warn_of_settings_that_only_charts_use(run_capt):
    assert run_capt("synthesize scenes --count 2 --out plain").warnings == []
    assert run_capt("synthesize scenes --count 2 --out other --swapped").warned("synthesize.swapped")
