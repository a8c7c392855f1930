import json

import pytest

REFERENCES = {
    42: ["A dog runs on the grass.", "A brown dog is running."],
    "0012": ["Two cats sleep on a sofa.", "Cats asleep on a couch."],
    12: ["A man rides a red bike.", "A cyclist on a road."],
    "b.jpg": ["A plate of pasta.", "Pasta on a table."],
}


@pytest.fixture
def capt(tmp_path, monkeypatch, run_capt):
    """Runs a command in a folder of its own, which holds references.json."""
    monkeypatch.chdir(tmp_path)
    coco = {
        "images": [{"id": id, "file_name": f"photos/{number}.png"} for number, id in enumerate(REFERENCES)],
        "annotations": [
            {"image_id": id, "caption": text} for id, texts in REFERENCES.items() for text in texts
        ],
    }
    (tmp_path / "references.json").write_text(json.dumps(coco))

    return lambda *arguments: run_capt(arguments, code=None)


@pytest.fixture
def write(tmp_path):
    def write(name, value):
        (tmp_path / name).write_text(json.dumps(value))
        return name

    return write


@pytest.fixture
def perfect():
    """Each image's first reference, as its caption."""
    return {id: texts[0] for id, texts in REFERENCES.items()}
