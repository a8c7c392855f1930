import json
from pathlib import Path

import pytest
from command_runner import assert_refusal


class User:
    """Someone in an empty folder. `prepare` looks at no pixels, so an image holds only its own name."""

    def __init__(self, run_capt):
        self._run, self.result = run_capt, None
        self.said = ""

    def write(self, name, content, encoding="utf-8"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))

    def pictures(self, *names):
        for name in names:
            self.write(name, name)

    def capt(self, command, code=0):
        self.result = self._run(f"{command} --run-dir .run {'' if '-c ' in command else '-c photos'}", code)
        self.said = self.result.err
        return self.result.out

    def prepare(self, flags):
        """The dataset's images, in a run that remembers nothing."""
        Path(".run/run.json").unlink(missing_ok=True)
        self.capt(f"prepare --force {flags}")
        return json.loads(Path(".run/dataset.json").read_text())["images"]

    def refused(self, command, *names):
        Path(".run/run.json").unlink(missing_ok=True)
        self.capt(command, 2)
        assert_refusal(self.result, *names)


@pytest.fixture
def user(tmp_path, monkeypatch, run_capt):
    monkeypatch.chdir(tmp_path)
    return User(run_capt)
