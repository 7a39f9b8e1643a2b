"""The names that a pipeline finds and its term list lacks."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.models.devices import use_device
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import load_pipeline, tag_documents
from spacy_pu.options import FILES, Options, takes_options
from spacy_pu.pipeline.entities import UNLINKED_KEY, ruler_hits
from spacy_pu.pipeline.predictions import Prediction, collect_terms
from spacy_pu.scale.shards import Spool
from spacy_pu.terms.contexts import Context, context_at

_EXAMPLES = 3


@dataclass(frozen=True)
class NewTerm:
    """A name that the model predicts and the list lacks.

    count: how often the model found it.
    score: the mean of those predictions' scores.
    occurrences: how often it stands in the text, and so would be labelled if it were listed.
    nearest_id, nearest_name, similarity: the linker's usual best guess, if there is a term_linker.
    nearest_score: the mean probability that this guess is right.
    """

    term: str
    label: str
    count: int
    score: float
    occurrences: int
    examples: list[Context]
    nearest_id: str | None = None
    nearest_name: str | None = None
    similarity: float | None = None
    nearest_score: float | None = None


def find_new_terms(docs: Iterable[Doc]) -> list[NewTerm]:
    """Collect the unlisted entities, ranked by count, score and the share of occurrences tagged."""
    texts, predictions = list[str](), []
    for number, doc in enumerate(docs):
        texts.append(doc.text)
        listed = {(hit.start, hit.end) for hit in ruler_hits(doc)}
        predicted = sorted([*doc.ents, *doc.spans.get(UNLINKED_KEY, ())])
        unlisted = (entity for entity in predicted if (entity.start, entity.end) not in listed)
        predictions += [Prediction.of(e, number, e._.pu_score or 0) for e in unlisted]
    found = []
    for term, collected in collect_terms(predictions, texts).items():
        count, first = len(collected.predictions), collected.predictions[:_EXAMPLES]
        examples = [context_at(texts[one.place.text], *one.place[1:]) for one in first]
        seen, nearest = max(count, len(collected.hits)), _usual_guess(collected.predictions)
        found.append(NewTerm(*term[:2], count, collected.score, seen, examples, *nearest))
    return sorted(found, key=lambda t: -t.count * (t.score * t.count / t.occurrences) ** 2)


def _usual_guess(predictions: list[Prediction]) -> tuple[Any, ...]:
    """The id, name, similarity and mean score of the commonest best guess, if there is any."""
    if not (guesses := Counter(one.nearest for one in predictions if one.nearest)):
        return ()
    [(guess, _)] = guesses.most_common(1)
    scores = [one.concept_score or 0 for one in predictions if one.nearest == guess]
    return *guess, round(fmean(scores), 3)


def write_new_terms(path: Path, terms: Iterable[NewTerm]) -> None:
    """Write the table. Its `id` column is empty, so a term gets only an id that the user gives."""
    terms = list(terms)
    has_concepts = any(term.nearest_id for term in terms)
    header = ["decision", "term", "label", "count", "score", "occurrences"]
    header += ["id", "nearest id", "nearest concept", "similarity", "nearest score"] * has_concepts
    header += [f"example {number + 1}" for number in range(_EXAMPLES)]
    rows = (
        [None, t.term, t.label, t.count, round(t.score, 3), t.occurrences]
        + [None, t.nearest_id, t.nearest_name, t.similarity, t.nearest_score] * has_concepts
        + [*map(str, t.examples), *[""] * _EXAMPLES][:_EXAMPLES]
        for t in terms
    )
    with staged(path) as draft:
        write_table(draft, header, rows, {"decision": ["yes", "no"]})


@takes_options("gpu_id", *FILES)
def new_terms(
    model: PathLike | Language, corpus: Paths, output: PathLike | None = None, *, options: Options
) -> list[NewTerm]:
    """Return the names that a pipeline finds and its list lacks, best first.

    With yes and no in its decision column, the table `output` is a term list.
    """
    with reserved(output, TABLE_SUFFIXES, options.overwrite, as_paths(corpus)):
        documents = Spool(read_corpus(corpus, options.encoding))
        use_device(options.gpu_id)
        terms = find_new_terms(tag_documents(load_pipeline(model), documents))
        if output is not None:
            write_new_terms(Path(output), terms)
    return terms
