import hashlib
import json
import shutil
import subprocess
import sys
import threading
from fractions import Fraction
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import stanza
import torch

from capt.core.errors import CaptError, InputError
from capt.core.text.lexicon import builtin_lexicon
from capt.core.text.stanza_models import fetch_models, model_files, model_folder
from capt.core.text.stanza_parser import StanzaParser
from capt.core.text.words import words
from capt.stages import fetch
from capt.stages.settings import TripleSettings

PACKAGE = "default_fast"


@pytest.fixture(scope="module")
def model_dir(shared):
    return shared / "models" / "stanza-en-small"


@pytest.fixture(scope="module")
def parser(model_dir):
    return StanzaParser(builtin_lexicon(), model_dir, PACKAGE, "cpu")


@pytest.fixture
def writable_copy(model_dir, tmp_path):
    folder = tmp_path / "models"
    for file in [model_dir / "resources.json", *model_files(model_dir, PACKAGE)]:
        copy = folder / file.relative_to(model_dir)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return folder


def test_captions_give_their_triples_quietly(parser, capfd):
    expected = {
        "A man rides a horse.": [("man", "ride", "horse")],
        "A group of children sitting on a bench": [("child", "sit on", "bench")],
        "Two dogs play with a tennis ball .": [("dog", "play with", "tennis ball")],
        "a cart that is being pulled by a horse": [("horse", "pull", "cart")],
    }
    assert [parse.triples for parse in parser.parse(list(expected))] == list(expected.values())
    assert capfd.readouterr() == ("", "")


def test_odd_captions_keep_their_places_and_get_one_tag_a_word(parser):
    captions = [
        "",
        "a dog on a bed",
        "...",
        "A",
        "a man's\nhat",
        "🙂",
        "a cat on a mat . " * 60,
        "dog " * 250,
    ]
    parses = parser.parse(captions)
    assert [len(parse.tags) for parse in parses] == [len(words(caption)) for caption in captions]
    assert parses[1].triples == [("dog", "on", "bed")]
    assert parses[6].triples == [("cat", "on", "mat")]
    assert parser.parse([]) == []


def test_a_repeated_caption_is_parsed_once(parser, monkeypatch):
    seen, pipeline = [], parser._pipeline
    monkeypatch.setattr(parser, "_pipeline", lambda batch: seen.extend(batch) or pipeline(batch))
    first, second = parser.parse(["A dog on a bed", "a dog  on a bed"])
    assert first == second
    assert len(seen) == 1


def test_the_folder_is_the_flag_then_the_variable_then_stanzas_own(monkeypatch):
    from stanza.resources.common import USER_CACHE_DIR

    monkeypatch.setenv("STANZA_RESOURCES_DIR", "variable")
    assert model_folder(Path("flag")) == Path("flag")
    assert model_folder(None) == Path("variable")
    monkeypatch.delenv("STANZA_RESOURCES_DIR")
    assert model_folder(None) == Path(USER_CACHE_DIR, "resources")


def test_model_files_are_listed_without_importing_stanza_or_torch(model_dir):
    script = (
        "import sys; from capt.core.text.stanza_models import model_files;"
        "print(*(file.parent.name for file in model_files(sys.argv[1], 'default_fast')));"
        "assert not {'stanza', 'torch'} & set(sys.modules)"
    )
    listed = subprocess.check_output([sys.executable, "-c", script, model_dir], text=True)
    assert listed.split() == ["depparse", "lemma", "pos", "pretrain"]


def test_a_missing_model_names_the_folder_and_the_way_out(tmp_path):
    with pytest.raises(InputError, match=r"capt fetch stanza.*--model-dir") as caught:
        StanzaParser(builtin_lexicon(), tmp_path, PACKAGE, "cpu")
    assert str(tmp_path) in str(caught.value)


def test_an_unknown_package_is_named(model_dir):
    with pytest.raises(InputError, match="no English package 'fastest'"):
        model_files(model_dir, "fastest")


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("resources.json", lambda file: file.write_text("<html>")),
        ("en/pos/ewt_small.pt", Path.unlink),
        ("en/depparse/ewt_small.pt", lambda file: file.write_bytes(file.read_bytes()[:100_000])),
        (
            "en/depparse/ewt_small.pt",
            lambda file: torch.save(Fraction(1, 2), file, _use_new_zipfile_serialization=False),
        ),
    ],
    ids=["index", "absent", "truncated", "not weights"],
)
def test_a_damaged_model_is_one_sentence(writable_copy, name, damage):
    damage(writable_copy / name)
    with pytest.raises(InputError, match="capt fetch stanza") as caught:
        StanzaParser(builtin_lexicon(), writable_copy, PACKAGE, "cpu")
    assert "\n" not in str(caught.value)


def test_fetching_asks_for_only_the_models_used(writable_copy, monkeypatch):
    """The download is a mock: no test reaches stanza's server."""
    asked = {}
    monkeypatch.setattr(stanza, "download", lambda language, **options: asked.update(options))
    assert fetch_models(writable_copy, PACKAGE) == writable_copy
    assert (asked["model_dir"], asked["processors"]) == (str(writable_copy), "pos,lemma,depparse")


def test_a_download_that_was_cut_short_is_fetched_again(writable_copy, tmp_path, monkeypatch):
    """With stanza's own client, and a server of the test's."""
    site, index = writable_copy, json.loads((writable_copy / "resources.json").read_text())
    for file in model_files(site, PACKAGE):
        file.write_text(f"the weights of {file.parent.name}")
        index["en"][file.parent.name][file.stem]["md5"] = hashlib.md5(file.read_bytes()).hexdigest()
    download = fetch.stanza(TripleSettings(model_dir=tmp_path / "fetched"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        here = f"http://127.0.0.1:{server.server_port}"
        index["url"] = here + "/{lang}/{filename}"
        (site / "resources_0.json").write_text(json.dumps(index))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(
            stanza, "download", partial(stanza.download, resources_url=here, resources_version="0")
        )
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            (site / "en/pretrain/ewt_small.pt").write_text("the wei")  # the last to be fetched
            with pytest.raises(CaptError, match="could not be downloaded"):
                download.fetch()
            with pytest.raises(InputError, match=r"pretrain.*checksum.*capt fetch stanza"):
                download.find()
            (site / "en/pretrain/ewt_small.pt").write_text("the weights of pretrain")
            assert (download.fetch() / "en/pretrain/ewt_small.pt").read_text() == "the weights of pretrain"
        finally:
            server.shutdown()


def test_a_failed_download_gives_its_cause(tmp_path, monkeypatch):
    def offline(language, **options):
        raise ConnectionError("no route to host")

    monkeypatch.setattr(stanza, "download", offline)
    with pytest.raises(CaptError, match="no route to host"):
        fetch_models(tmp_path, PACKAGE)
