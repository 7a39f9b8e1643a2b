"""Labelling a corpus with a term list."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import spacy
from spacy.tokens import Doc

from spacy_pu.errors import warn
from spacy_pu.formats.corpus import read_corpus, require_text
from spacy_pu.formats.output import check_output_file
from spacy_pu.formats.tagged import TAGGED_SUFFIXES, write_tagged
from spacy_pu.formats.text import PathLike, Paths, as_paths
from spacy_pu.jobs.pipelines import add_ruler
from spacy_pu.matching.matcher import Case
from spacy_pu.pipeline.docs import make_doc
from spacy_pu.progress import track


@dataclass
class LabelCounts:
    """`unusual` counts the hits that were ambiguous, split a token, or were skipped inside one."""

    documents: int
    hits: Counter[str]
    unusual: Counter[str] = field(default_factory=Counter)


def label(
    corpus: Paths,
    terms: PathLike,
    output: PathLike,
    *,
    case: Case = "smart",
    plurals: bool = False,
    overwrite: bool = False,
) -> LabelCounts:
    """Write the corpus with the terms as entities. In a .spacy file, other tokens are missing."""
    paths, output = as_paths(corpus), Path(output)
    check_output_file(output, TAGGED_SUFFIXES, overwrite=overwrite, inputs=[*paths, Path(terms)])
    documents = read_corpus(paths)
    require_text(documents, paths)
    nlp = spacy.blank("en")
    ruler = add_ruler(nlp, terms, case=case, plurals=plurals)
    counts = LabelCounts(len(documents), Counter(dict.fromkeys(ruler.labels, 0)))

    def labelled() -> Iterator[Doc]:
        for document in track(documents, "Labelling"):
            doc = ruler(make_doc(nlp, document))
            counts.hits.update(entity.label_ for entity in doc.ents)
            counts.unusual.update(doc.spans[ruler.spans_key].attrs)
            yield doc

    write_tagged(output, labelled())
    if missing := [name for name, count in counts.hits.items() if not count]:
        warn(
            f"There are no hits for {', '.join(missing)}. "
            "Check that the terms occur in the text, or try --case fold and --plurals."
        )
    return counts
