"""Converting the JSON of Prodigy, doccano and Label Studio to one shape."""

from typing import Any

_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations")

# The text; the spans, or None if the record has no place for any; and whether they are complete.
Annotation = tuple[Any, list[Any] | None, bool]


def as_annotation(record: dict[str, Any]) -> Annotation | None:
    """Return None for a task that was skipped, which says nothing about its text."""
    if isinstance(record.get("data"), dict) and "spans" not in record:
        return _from_label_studio(record)
    keys = {key.lower(): key for key in record}
    text = record.get(keys.get("text", "data"))
    lists = (record[keys[name]] for name in _SPAN_KEYS if name in keys)
    found = [value for value in lists if isinstance(value, list | dict)]
    # label and tag write `spans` beside the corpus's own fields, which may have any name.
    first = found[0] if "spans" in keys and found else next(filter(None, found), [])
    spans = [span for item in _listed(first) for span in _plain_spans(item)]
    answer = str(record.get("answer", "accept")).strip().lower()
    # Rejecting a task with several spans does not say which of them is wrong.
    if answer == "reject" and len(spans) == 1 and isinstance(spans[0], dict):
        return text, [spans[0] | {"answer": "reject"}], False
    if answer in ("reject", "ignore"):
        return None
    has_place = found or "answer" in record or "spans" in keys
    return text, spans if has_place else None, bool(found) and record.get("complete") is True


def concept_ids(span: dict[str, Any]) -> list[str]:
    """Return a span's ids. A number is not one: tools number their own annotations."""
    values = _listed(span.get("kb_id") or span.get("id"))
    return [value.strip() for value in values if isinstance(value, str) and value != "-1"]


def _from_label_studio(task: dict[str, Any]) -> Annotation | None:
    """Convert a Label Studio task, without its `predictions`, which are a model's."""
    data = task["data"]
    strings = [value for value in data.values() if isinstance(value, str)]
    text = data.get("text", strings[0] if len(strings) == 1 else None)
    finished = [
        annotation
        for annotation in _listed(task.get("annotations") or task.get("completions") or [])
        if isinstance(annotation, dict) and not annotation.get("was_cancelled")
    ]
    spans = [
        span
        for annotation in finished
        for result in _listed(annotation.get("result") or [])
        if isinstance(result, dict) and isinstance(result.get("value"), dict)
        if "labels" in result["value"]
        for span in _plain_spans(result.get("value"))
    ]
    return (text, spans, False) if finished else None


def _plain_spans(item: Any) -> list[Any]:
    match item:
        case [start, end, label]:
            return [{"start": start, "end": end, "label": label}]
        case [start, end, label, concept]:
            return [{"start": start, "end": end, "label": label, "id": concept}]
        case {"start_offset": start, "end_offset": end}:
            return [item | {"start": start, "end": end}]
        case {"labels": list(labels)}:
            return [item | {"label": label} for label in labels]
    return [item]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
