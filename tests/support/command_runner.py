"""Runs a command in the tests' own process, and reads what it said.

Tests ask a `Result` for facts, so that rewording a line changes only this file and cli/test_messages.py.
"""

import json
import re
from collections import Counter
from typing import NamedTuple

import pytest

from capt.cli.main import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def ran(self):
        """The stages that wrote their artifact, in order."""
        return re.findall(r"^([^:\n]+): wrote ", self.err, re.MULTILINE)

    @property
    def up_to_date(self):
        return "up to date" in self.err and not self.ran

    @property
    def unused(self):
        """Whether the stage said that these settings have no use for it."""
        return "nothing to do" in self.err and not self.ran

    @property
    def warnings(self):
        return re.findall(r"^warning: (.*)", self.err, re.MULTILINE)

    def warned(self, *names):
        return any(all(name in warning for name in names) for warning in self.warnings)

    @property
    def extractions(self):
        """The number of images that each pass through the feature extractor began with."""
        return [int(count) for count in re.findall(r"Extracting (\d+)", self.err)]

    @property
    def all_features(self):
        """How many images each extraction or import made anew, kept and left out."""
        found = re.findall(r"(\d+) images? \w+, (\d+) kept from before, (\d+) left out", self.err)
        return [tuple(map(int, counts)) for counts in found]

    @property
    def features(self):
        (only,) = self.all_features
        return only

    @property
    def graphs_built(self):
        return [int(count) for count in re.findall(r"(\d+) graphs? built", self.err)]

    def epochs(self, model):
        """The epochs that were trained of a model such as "xe"."""
        return [int(epoch) for epoch in re.findall(rf"^{model} ([1-9]\d*)/\d+:", self.err, re.MULTILINE)]

    @property
    def stopped_at(self):
        """(epoch, step). The step is None in the epoch's validation."""
        return self._position(r"stopped (?:at step (\d+)|in the validation) of epoch (\d+)")

    @property
    def resumed_after(self):
        """(epoch, step), or None if training began anew. The step is None after a whole epoch."""
        return self._position(r"Going on from .*, after (?:step (\d+) of )?epoch (\d+)")

    def _position(self, pattern):
        found = re.search(pattern, self.err)
        return found and (int(found[2]), found[1] and int(found[1]))

    @property
    def decoded_with(self):
        """The model's file and the beam."""
        model, beam = re.search(r"captioned by (.+) with beam (\d+)", self.err).groups()
        return model, int(beam)

    @property
    def rows(self):
        """Of `caption --out`: how many got each status this time, and how many were kept."""
        found = re.findall(r"(\d+) (?:rows? )?(ok|partial|no_chart|error|kept)\b", self.err)
        return Counter({status: int(count) for count, status in found})


class Runner:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, command, code=0):
        """`command` is a line that is split at spaces, or a list. With `code=None` it may end in any way."""
        arguments = command.split() if isinstance(command, str) else list(map(str, command))
        self._capsys.readouterr()
        result = Result(main(arguments), *self._capsys.readouterr())
        assert code in (None, result.code), result.err
        return result


def assert_refusal(result, *names):
    """The command ended with one line that has these names, and its error was one that capt foresaw."""
    last = result.err.splitlines()[-1]
    assert last.startswith("error: ") and all(name in last for name in names), last
    assert "Traceback" not in result.err and "--debug" not in last


@pytest.fixture
def run_capt(capsys):
    return Runner(capsys)
