"""The names that a pipeline finds and its term list lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.limits import MAX_TERM_CHARACTERS
from spacy_pu.io.output import check_output_file, staged
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.models.devices import use_device
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import load_pipeline, tag_documents
from spacy_pu.pipeline.entities import ruler_hits
from spacy_pu.scale.shards import spool
from spacy_pu.terms.contexts import Context, context_at
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units

_EXAMPLES = 3


@dataclass(frozen=True)
class NewTerm:
    """
    count: how often the model found it.
    score: the mean of those finds' scores.
    occurrences: how often it stands in the text, and so would be labelled if it were listed.
    nearest_id, nearest_name, similarity: the most similar concept, if the pipeline has a
        term_linker. It may be too far off for the linker to give its id.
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


@dataclass
class _Finds:
    spellings: Counter[str] = field(default_factory=Counter)
    total_score: float = 0.0
    examples: list[Context] = field(default_factory=list)
    concepts: Counter[tuple[str, str, float]] = field(default_factory=Counter)


def find_new_terms(docs: Iterable[Doc]) -> list[NewTerm]:
    """Best first: found often and surely, and seldom passed over where it stands."""
    finds: defaultdict[tuple[str, ...], _Finds] = defaultdict(_Finds)
    texts = []
    for doc in docs:
        texts.append(doc.text)
        listed = {(hit.start, hit.end) for hit in ruler_hits(doc)}
        for entity in doc.ents:
            text = " ".join(entity.text.split())
            if (entity.start, entity.end) in listed or not could_be_a_term(text):
                continue
            entry = finds[entity.label_, *folded_units(text)]
            entry.spellings[text] += 1
            entry.total_score += entity._.pu_score or 0
            entry.concepts.update(map(tuple, (entity._.concept_candidates or ())[:1]))
            if len(entry.examples) < _EXAMPLES:
                entry.examples.append(context_at(texts[-1], entity.start_char, entity.end_char))

    terms = {
        Term(plainest_spelling(entry.spellings), key[0]): entry for key, entry in finds.items()
    }
    matcher = TermMatcher()
    matcher.add(terms)
    occurrences = Counter(
        t for text in texts for hit in matcher.candidates(text) for t in hit.terms
    )
    found = []
    for term, entry in terms.items():
        count = entry.spellings.total()
        score, seen = entry.total_score / count, max(count, occurrences[term])
        nearest = max(entry.concepts, key=entry.concepts.__getitem__, default=(None, None, None))
        found.append(NewTerm(term.text, term.label, count, score, seen, entry.examples, *nearest))
    return sorted(found, key=lambda t: -t.count * (t.score * t.count / t.occurrences) ** 2)


def could_be_a_term(text: str) -> bool:
    return len(text) <= MAX_TERM_CHARACTERS and any(map(str.isalnum, text))


def plainest_spelling(spellings: Counter[str]) -> str:
    """The one with the fewest capitals, which under smart case matches the others too."""
    return min(spellings, key=lambda text: (sum(map(str.isupper, text)), -spellings[text]))


def write_new_terms(path: Path, terms: Iterable[NewTerm]) -> None:
    """The `id` column is left empty, so that an accepted term gets only an id that is put there."""
    terms = list(terms)
    has_concepts = any(term.nearest_id for term in terms)
    header = ["decision", "term", "label", "count", "score", "occurrences"]
    header += ["id", "nearest id", "nearest concept", "similarity"] * has_concepts
    header += [f"example {number + 1}" for number in range(_EXAMPLES)]
    rows = (
        [None, t.term, t.label, t.count, round(t.score, 3), t.occurrences]
        + [None, t.nearest_id, t.nearest_name, t.similarity] * has_concepts
        + [*map(str, t.examples), *[""] * _EXAMPLES][:_EXAMPLES]
        for t in terms
    )
    with staged(path) as draft:
        write_table(draft, header, rows, {"decision": ["yes", "no"]})


def new_terms(
    model: PathLike | Language,
    corpus: Paths,
    output: PathLike | None = None,
    *,
    gpu_id: int = -1,
    encoding: str | None = None,
    overwrite: bool = False,
) -> list[NewTerm]:
    """Best first. With yes and no in its decision column, `output` is a term list."""
    if output is not None:
        check_output_file(
            Path(output), TABLE_SUFFIXES, overwrite=overwrite, inputs=as_paths(corpus)
        )
    documents = spool(read_corpus(corpus, encoding))
    use_device(gpu_id)
    terms = find_new_terms(tag_documents(load_pipeline(model), documents))
    if output is not None:
        write_new_terms(Path(output), terms)
    return terms
