"""Records whose caption lies deeper than a field: a conversation, or a task of Label Studio."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from .columns import is_caption_column

_MODELS = ("gpt", "assistant")


def flattened(record: dict[str, Any], path: Path) -> dict[str, Any]:
    """As a row of a table. Any other record stays as it is."""
    match record:
        case {"data": dict(data), "annotations": list(annotations)}:
            # A text that came with the task, like a model's prediction, is what people were to replace.
            return {key: data[key] for key in data if not is_caption_column(key)} | _typed(annotations)
        case {"conversations": list(turns)} | {"messages": list(turns)}:
            if not any(map(is_caption_column, record)):
                return record | {"caption": _answer(turns, path)}
    return record


def _typed(annotations: list[Any]) -> dict[str, list[Any]]:
    """What people wrote, by the name of each text box."""
    texts: dict[str, list[Any]] = defaultdict(list)
    for annotation in annotations:
        match annotation:
            case {"result": list(results)} if not annotation.get("was_cancelled"):
                for result in results:
                    match result:
                        case {"value": {"text": list(written)}}:
                            texts[str(result.get("from_name") or "caption")] += written
    return texts


def _answer(turns: list[Any], path: Path) -> object:
    answers = [
        turn.get("value", turn.get("content"))
        for turn in turns
        if isinstance(turn, dict) and turn.get("from", turn.get("role")) in _MODELS
    ]
    if len(answers) > 1:
        raise InputError(
            f"{path} has a conversation with {len(answers)} answers, of which none need be a caption. "
            "Keep only conversations with one request for a caption."
        )
    return answers[0] if answers else None
