"""Input past a limit is refused before the work, and the work on other input is linear."""

import csv
from pathlib import Path

import pytest

from capt.artifacts.caption_formats.sources import read_captions
from capt.artifacts.storage import files, hashes
from capt.core.errors import InputError

DEEP = {
    "lists": "seed = " + "[" * 5000 + "]" * 5000,
    "a few lists": "seed = " + "[" * 100 + "]" * 100,
    "tables": "seed = " + "{a=" * 5000 + "1" + "}" * 5000,
    "a dotted key": "a." * 200_000 + "b = 1",
    "a heading": "[" + '"a" . ' * 2000 + "b]",
}


@pytest.mark.parametrize("form", DEEP)
@pytest.mark.parametrize("command", ["status -c", "sweep"])
def test_deeply_nested_toml_is_refused(user, command, form):
    user.write("deep.toml", DEEP[form])
    user.refused(f"{command} deep.toml", "deep.toml is nested more than 32 deep")


def test_other_toml_that_no_setting_could_be_is_refused(user):
    user.refused("status --set seed=" + "[" * 5000, "--set seed is nested")
    user.write("long.toml", "seed = " + "9" * 5000)
    user.refused("status -c long.toml", "not valid TOML")
    user.write("large.toml", "#" * (2 << 20))
    user.refused("status -c large.toml", "over 1 MiB")


@pytest.mark.parametrize("flag", ["--captions mine/metadata.csv", "--images mine"])
def test_a_huge_table_is_refused_before_it_is_hashed(user, monkeypatch, flag):
    monkeypatch.setattr(hashes, "_hash", lambda path: pytest.fail(f"{path} was hashed"))
    user.write("mine/metadata.csv", "")
    with Path("mine/metadata.csv").open("wb") as file:
        file.truncate(3 << 30)
    user.refused(f"prepare {flag}", "3.0 GiB")


def test_a_stream_with_no_end_is_refused(monkeypatch):
    monkeypatch.setattr(files, "FILE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="capt reads up to"):
        files.read_bytes(Path("/dev/zero"))


@pytest.mark.parametrize(
    ("results", "phrase"),
    [({"a.jpg": "dog " * 5001}, "limit is 20,000"), ({"a/" * 600: "dog"}, "more than 1,000 characters")],
)
def test_results_have_the_limits_of_references(user, results, phrase):
    user.write("results.json", results)
    user.write("mine.csv", "image,caption\na.jpg,a dog")
    user.refused("score results.json --references mine.csv", "results.json", phrase)


def test_lines_that_each_leave_a_quote_open_are_not_read_again_from_each(tmp_path, monkeypatch):
    taken, reader = [], csv.reader
    monkeypatch.setattr(
        csv, "reader", lambda lines, **how: reader((taken.append(n) or n for n in lines), **how)
    )
    (tmp_path / "mine").write_text("image\tcaption\n" + "".join(f'{n}".jpg\t"y\n' for n in range(1000)))
    assert len(read_captions(tmp_path / "mine")) == 1000 and len(taken) < 5000
