"""The tasks of Label Studio's full export, whose captions lie deep in their annotations."""

from collections import defaultdict
from typing import Any

from .columns import is_caption_column


def flattened(record: dict[str, Any]) -> dict[str, Any]:
    """A task as a row of a table. Any other record stays as it is."""
    match record:
        case {"data": dict(data), "annotations": list(annotations)}:
            # A text that came with the task, like a model's prediction, is what people were to replace.
            return {key: data[key] for key in data if not is_caption_column(key)} | _typed(annotations)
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
