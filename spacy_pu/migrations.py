"""Bringing what earlier releases stored up to date. No other code knows an earlier format."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy
from spacy.util import registry

from spacy_pu.io.database import Database, new_key
from spacy_pu.records.languages import in_other_language
from spacy_pu.records.reference import Reference

_ADDED_IN_FORMAT_2: dict[str, Any] = {
    **{"variants": False, "abbreviations": False, "trust_hits": True, "pattern_count": 0},
    **{"ignored_capitals": {}, "common_nouns": (), "distrusted": {}, "reviewed": ()},
}
_PUDE_WEIGHT = 0.375
_ON_VECTORS = ("nnpu", "vpu", "pude_kde", "pude_em")


def migrate_ruler(cfg: dict[str, Any]) -> None:
    """Update distant_ruler's settings of format 1 or 2, in place."""
    # A review marked the settings of format 1 as format 2, so the number does not tell them apart.
    cfg.update(_ADDED_IN_FORMAT_2 | cfg)
    cfg["adapted"] = True  # an earlier ruler never decided for each Doc
    cfg["rejected"] = [_rejection(pattern) for pattern in cfg["rejected"]]
    cfg["reviewed"] = [_pattern(term) for term in cfg["reviewed"]]


def _rejection(pattern: dict[str, Any]) -> dict[str, Any]:
    return pattern | {"pattern": "", "rejected": pattern["pattern"]}


def _pattern(term: dict[str, Any]) -> dict[str, Any]:
    pattern = {key: term[key] for key in ("label", "id", "case")}
    pattern |= {"pattern": term["text"], "confirmed": term["suggested"]}
    return _rejection(pattern) if term["rejected"] else pattern


def migrate_tagger(cfg: dict[str, Any]) -> None:
    """Update pu_ner's settings of format 1 or 2, in place."""
    if cfg["format_version"] < 2:
        # Its config lacks the setting, so spaCy has filled in the current default.
        cfg.update(abbreviations=False, outside_logit_offset=0.0)


def migrate_linker(cfg: dict[str, Any], state: dict[str, Any]) -> None:
    """Update term_linker's state of format 2, in place. Its index is built again when needed."""
    names = state.pop("names", None) or {key: state.pop(key) for key in list(state)}
    state |= {"names": names | {"kinds": [""] * len(names["ids"])}, "hierarchy": {}, "scorer": {}}
    cfg["has_index"] = False


def migrate_expander(cfg: dict[str, Any], state: dict[str, numpy.ndarray], ranker: Any) -> None:
    """Rewrite a built-in ranker's arrays in place. A short name may stand for either version."""
    if not state:
        return
    if isinstance(ranker, _present("fused")):
        if "density_moments" in state:
            _migrate_first_fused(state, _PUDE_WEIGHT if ranker.ridge_weight else ranker.pude_weight)
        else:
            state["weights"] = numpy.array([0.6, 0.6, 0.25, 0.5, 0])
            state["moments"] = numpy.column_stack([state["moments"], [0, 1]])
    elif isinstance(ranker, tuple(map(_present, _ON_VECTORS))):
        state["view.topic_weight"] = numpy.array(2 * ("view.idf" in state), dtype="float32")


def _migrate_first_fused(state: dict[str, numpy.ndarray], pude_weight: float) -> None:
    """It had an SVM and puDE, and no topics."""
    for name in [name for name in state if name.startswith("density.")]:
        state[name.replace("density.", "pude.")] = state.pop(name)
    moments: Any = [state.pop("words_moments"), *[(0, 1)] * 3, state.pop("density_moments")]
    state |= {
        "features": state.pop("words.features"),
        "idf": state.pop("words.idf"),
        "word_weights": state.pop("words.weights"),
        "pude.view.topic_weight": numpy.array(0),
        "topics.columns": numpy.zeros(0, dtype=int),
        "topics.directions": numpy.zeros((0, 0)),
        "topics.centre": numpy.zeros(0),
        "topic_weights": numpy.zeros(0),
        "relevant_topics": numpy.zeros((1, 0)),
        "weights": numpy.array([1 - pude_weight, 0, 0, 0, pude_weight]),
        "moments": numpy.column_stack(moments),
    }


def _present(name: str) -> Any:
    return registry.misc.get(f"spacy_pu.{name}_ranker.v2")


def register_retired_rankers(fused: Any, **on_vectors: Any) -> None:
    """Make each retired name mean its successor's class, with the settings that match.

    A saved config may hold such a name, which spaCy looks up before the pipe exists.
    """

    @registry.misc("spacy_pu.fused_ranker.v1")
    def first_fused(density_weight: float = _PUDE_WEIGHT) -> Any:
        return fused(
            1 - density_weight, 0, 0, 0, density_weight, vector_ridge_weight=0, cosine_size=0
        )

    for name, successor in on_vectors.items():
        first: Any = partial(successor, topic_weight=0)
        first.__name__ = name  # spaCy's validation reads it
        registry.misc(f"spacy_pu.{name}_ranker.v1")(first)


def migrate_decisions(file: Database) -> None:
    """Update a file of decisions of format 1, in which an accepted term is `suggested`."""
    for key, value in file.rows("SELECT key, value FROM log WHERE kind = 'term'"):
        terms = json.loads(value)
        for term in terms:
            term["confirmed"] = term.pop("suggested")
        file.rows("UPDATE log SET value = ? WHERE key = ?", json.dumps(terms), key)


def migrate_first_project(project: Database) -> None:
    """Name each ranker that the log gives by its version, and state the stopping rule."""
    with _log_unlocked(project):
        project.rows(
            """UPDATE log SET action = 'ranked', note = 'spacy_pu.fused_ranker.v' || max(note, '1')
            WHERE action = 'ranker'"""
        )
    if not project.rows("SELECT 1 FROM log WHERE action = 'stopping_rule'"):
        # It was begun when there was only one rule.
        project.rows(
            """INSERT INTO log SELECT NULL, reviewer, 'stopping_rule', NULL, 'hypergeometric', '',
            '', 0, time, ? FROM log WHERE action = 'add' ORDER BY id LIMIT 1""",
            new_key(),
        )


def migrate_second_project(project: Database) -> None:
    """Add what the check before a stop reads, and say of each vote what it was made on."""
    project.rows("CREATE TABLE retractions (identifier TEXT PRIMARY KEY, nature TEXT, reason TEXT)")
    project.rows("ALTER TABLE records ADD COLUMN in_other_language INTEGER NOT NULL DEFAULT 0")
    rows = project.rows("SELECT id, reference FROM contents")
    references = {record: Reference.from_dict(json.loads(values)) for record, values in rows}
    flags = in_other_language([reference.abstract for reference in references.values()])
    flagged = zip(flags.tolist(), references, strict=True)
    project.many("UPDATE records SET in_other_language = ? WHERE id = ?", flagged)
    project.rows("ALTER TABLE log RENAME COLUMN in_order TO offered")
    with _log_unlocked(project):
        project.rows("UPDATE log SET offered = CASE WHEN offered THEN 'ranking' ELSE '' END")
        project.rows("UPDATE log SET note = '[]' WHERE action = 'different'")
        project.rows(
            "UPDATE log SET note = json_array(max(record, value + 0)) WHERE action = 'same'"
        )
        _migrate_votes(project, {record: one.text for record, one in references.items()})


def _migrate_votes(project: Database, texts: dict[int, str]) -> None:
    """Mark the changes, and move a decision from a publication's first record to the one shown."""
    publication_of, added, members = {}, {}, defaultdict(list)
    for record, publication, position in project.rows(
        """SELECT records.id, publication, (SELECT max(id) FROM log WHERE action = 'add' AND
        value = name) FROM records JOIN sources ON source = sources.id"""
    ):
        publication_of[record], added[record] = publication, position
        members[publication].append(record)
    query = "SELECT record, id FROM log WHERE action = 'same' ORDER BY id"
    merged_at = {publication_of.get(record): position for record, position in project.rows(query)}
    voted: defaultdict[tuple[str, int], set[str]] = defaultdict(set)
    for position, reviewer, action, record, value, key in project.rows(
        "SELECT id, reviewer, action, record, value, key FROM log ORDER BY id"
    ):
        publication = publication_of.get(record, 0)
        earlier = voted[reviewer * (action != "resolve"), publication]
        if action == "undo":
            earlier.discard(value)
        elif publication and action in ("decide", "import", "resolve"):
            if position > merged_at.get(publication, 0):
                if earlier:
                    project.rows("UPDATE log SET offered = 'change' WHERE id = ?", position)
                if action == "decide":
                    copies = (copy for copy in members[publication] if added[copy] < position)
                    shown = max(copies, key=lambda copy: (len(texts[copy]), texts[copy]))
                    project.rows("UPDATE log SET record = ? WHERE id = ?", shown, position)
            earlier.add(key)
    project.rows(
        """UPDATE log SET record = (SELECT record FROM log AS undone WHERE undone.key = log.value)
        WHERE action = 'undo'"""
    )


@contextmanager
def _log_unlocked(project: Database) -> Iterator[None]:
    [(trigger,)] = project.rows("SELECT sql FROM sqlite_master WHERE name = 'log_no_update'")
    project.rows("DROP TRIGGER log_no_update")
    yield
    project.rows(trigger)


def migrate_report(page: str) -> dict[str, Any]:
    """Return the data of a report that was saved as HTML alone, less the figures of any check."""
    sections = page.partition("</h1>")[2].rpartition("<footer>")[0]
    before, _, check = sections.partition('<section id="check">')
    return {"earlier_sections": before + check.partition("</section>")[2]}
