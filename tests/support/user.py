import json
from pathlib import Path

import pytest

from capt.cli.main import main


class User:
    """Someone in an empty folder. `prepare` looks at no pixels, so an image holds only its own name."""

    def __init__(self, capsys):
        self._capsys = capsys
        self.said = ""

    def write(self, name, content, encoding="utf-8"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))

    def pictures(self, *names):
        for name in names:
            self.write(name, name)

    def capt(self, command, code=0):
        self._capsys.readouterr()
        found = main([*command.split(), "--run-dir", ".run", *([] if "-c " in command else ["-c", "photos"])])
        out, self.said = self._capsys.readouterr()
        assert found == code, self.said
        return out

    def prepare(self, flags):
        """The dataset's images, in a run that remembers nothing."""
        Path(".run/run.json").unlink(missing_ok=True)
        self.capt(f"prepare --force {flags}")
        return json.loads(Path(".run/dataset.json").read_text())["images"]

    def refused(self, command, *phrases):
        Path(".run/run.json").unlink(missing_ok=True)
        self.capt(command, 2)
        last = self.said.splitlines()[-1]
        assert last.startswith("error: ") and all(phrase in last for phrase in phrases), last


@pytest.fixture
def user(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return User(capsys)
