"""Strict entity scores: the label and both boundaries must be right."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc


def entity_scores(pairs: Iterable[tuple[Doc, Doc]]) -> dict[str, Any]:
    """Scores for (predicted, gold) Docs of the same text, under spaCy's names for them.

    spaCy's own scorer skips predictions on missing tokens; here those count as wrong. Token
    accuracy compares the label, or its absence, on each gold token that is not white space.
    """
    by_label: defaultdict[str, PRFScore] = defaultdict(PRFScore)
    right_tokens = tokens = 0
    for predicted, gold in pairs:
        for label in {entity.label_ for entity in (*predicted.ents, *gold.ents)}:
            by_label[label].score_set(_offsets(predicted, label), _offsets(gold, label))
        label_at = {at: e.label_ for e in predicted.ents for at in range(e.start_char, e.end_char)}
        words = [token for token in gold if not token.is_space]
        right_tokens += sum(label_at.get(token.idx, "") == token.ent_type_ for token in words)
        tokens += len(words)
    overall = sum(by_label.values(), PRFScore())
    return {
        "ents_p": overall.precision,
        "ents_r": overall.recall,
        "ents_f": overall.fscore,
        "ents_per_type": {
            label: {"p": s.precision, "r": s.recall, "f": s.fscore, "support": s.tp + s.fn}
            for label, s in sorted(by_label.items())
        },
        "token_accuracy": right_tokens / max(tokens, 1),
    }


def _offsets(doc: Doc, label: str) -> set[tuple[int, int]]:
    return {(e.start_char, e.end_char) for e in doc.ents if e.label_ == label}
