"""Keeping one annotator's work on each task, and converting Label Studio's two JSON exports."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spacy_pu.errors import warn
from spacy_pu.io.jsonl import Objects

Record = dict[str, Any]

# What JSON-MIN writes beside a task's own data.
_STUDIO_FIELDS = ("id", "annotator", "annotation_id", "created_at", "updated_at")


class _Version(NamedTuple):
    """One annotator's record of a task. `task` is None where the file names no annotator."""

    record: Record
    task: str | None = None
    annotator: str = ""
    is_ground_truth: bool = False
    time: str = ""


def one_annotator_each(objects: Objects, path: Path) -> Objects:
    """Yield one record for each task, since the union of two annotators' spans is nobody's work.

    That is the one marked as ground truth, or else the latest by the annotator with most tasks.
    """
    versions = [(line, one) for line, record in objects for one in _versions(record)]
    tasks: defaultdict[object, list[tuple[int, _Version]]] = defaultdict(list)
    for number, (line, version) in enumerate(versions):
        tasks[version.task or number].append((line, version))
    counts = Counter(version.annotator for _, version in versions)
    ranks = {name: -rank for rank, (name, _) in enumerate(counts.most_common())}

    def priority(item: tuple[int, _Version]) -> tuple[bool, int, str]:
        return item[1].is_ground_truth, ranks[item[1].annotator], item[1].time

    if repeated := [group for group in tasks.values() if len(group) > 1]:
        message = (
            f"{len(repeated)} task(s) were annotated more than once. Read the ground truth of "
            "each, or else the work of the annotator with the most tasks."
        )
        warn(message, path, repeated[0][0][0])
    for group in tasks.values():
        line, version = max(group, key=priority)
        yield line, version.record


def _versions(record: Record) -> Iterator[_Version]:
    annotator = record.get("_annotator_id") or record.get("_session_id")
    if isinstance(record.get("data"), dict) and "spans" not in record:
        yield from _from_studio_task(record)
    elif "spans" in record:
        is_prodigys = annotator and "_task_hash" in record and record.get("answer") == "accept"
        task = repr((record["_task_hash"], record.get("text"))) if is_prodigys else None
        yield _Version(record, task, str(annotator))
    elif "annotation_id" in record or any(map(_is_studio_spans, record.values())):
        yield _from_studio_row(record)
    else:
        yield _Version(record)


def _from_studio_task(task: Record) -> Iterator[_Version]:
    """Convert a task of the full export, without its `predictions`, which are a model's."""
    annotations = _objects(task.get("annotations") or task.get("completions"))
    if not (finished := [one for one in annotations if not one.get("was_cancelled")]):
        yield _Version({"answer": "ignore"})
    name = repr((task.get("id"), task["data"])) if len(finished) > 1 else None
    for one in finished:
        values = _objects([result.get("value") for result in _objects(one.get("result"))])
        spans = [value for value in values if "labels" in value]
        record = {"text": _studio_text(task["data"], spans), "spans": spans}
        annotator, time = str(one.get("completed_by")), str(one.get("updated_at", ""))
        yield _Version(record, name, annotator, one.get("ground_truth") is True, time)


def _from_studio_row(row: Record) -> _Version:
    """Convert a row of JSON-MIN, whose text and spans are named as in the project's settings."""
    spans = [span for value in row.values() if _is_studio_spans(value) for span in value]
    if not spans and row["annotation_id"] in ("", None):
        return _Version({"answer": "ignore"})
    text = _studio_text({key: row[key] for key in row if key not in _STUDIO_FIELDS}, spans)
    task = repr((row["id"], text)) if row.keys() >= {"id", "annotation_id"} else None
    record = row | {"text": text} | ({"spans": spans} if spans else {})
    return _Version(record, task, str(row.get("annotator")), time=str(row.get("updated_at", "")))


def _is_studio_spans(value: Any) -> bool:
    match value:
        case [{"start": _, "end": _, "labels": list()}, *_]:
            return True
    return False


def _studio_text(data: Record, spans: list[Any]) -> Any:
    """The field `text`, or else the longest string that holds the first span's quotation."""
    if "text" in data:
        return data["text"]
    quoted = next((str(span.get("text", "")) for span in _objects(spans)), "")
    strings = (value for value in data.values() if isinstance(value, str))
    return max(strings, key=lambda text: (quoted in text, len(text)), default=None)


def _objects(value: Any) -> list[Record]:
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
