"""Checking a term list against a corpus, before any training."""

from functools import partial
from itertools import filterfalse
from pathlib import Path

from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import reserved, staged
from spacy_pu.io.pages import REPORT_SUFFIXES
from spacy_pu.io.spreadsheets import TABLE_SUFFIXES, write_table
from spacy_pu.ner.formats.corpus import empty_corpus, read_corpus
from spacy_pu.ner.pipelines import adapt_ruler, add_ruler, blank_pipeline
from spacy_pu.ner.reports import write_audit_report
from spacy_pu.options import AUDIT, Options, takes_options
from spacy_pu.progress import say
from spacy_pu.terms.audit import Audit, audit_terms
from spacy_pu.terms.read import term_files
from spacy_pu.text import is_blank


@takes_options(*AUDIT)
def audit(
    corpus: Paths,
    terms: Paths,
    *,
    report: PathLike | None = None,
    suggest_block: PathLike | None = None,
    options: Options,
) -> Audit:
    """Match the terms in the corpus, and report their hits, branches, conflicts and near misses.

    `suggest_block` is a table to write the ordinary words in, for use as `block`.
    """
    inputs = [*as_paths(corpus), *term_files(terms), *as_paths(options.block)]
    reserve = partial(reserved, overwrite=options.overwrite, inputs=inputs)
    with reserve(report, REPORT_SUFFIXES), reserve(suggest_block, TABLE_SUFFIXES):
        result = _audit(corpus, terms, options)
        if report is not None:
            write_audit_report(Path(report), result)
        if suggest_block is not None:
            _write_block_list(Path(suggest_block), result)
    return result


def _write_block_list(path: Path, result: Audit) -> None:
    """With a hierarchy, a last column shows whether skipping one branch would drop many rows."""
    header = ["term", "label", "hits", "reason", "example", *["branches"] * bool(result.branches)]
    rows = (
        (*u.term[:2], u.hits, u.ordinary, str(u.contexts[0]), " | ".join(u.branches))[: len(header)]
        for u in result.ordinary
    )
    with staged(path) as draft:
        write_table(draft, header, rows)


def _audit(corpus: Paths, terms: Paths, options: Options) -> Audit:
    ruler = add_ruler(blank_pipeline(options.lang), terms, options)
    adapt_ruler(ruler, read_corpus(corpus, options.encoding))
    say("Matching...")
    texts = (document.text for document in read_corpus(corpus, options.encoding))
    result = audit_terms(filterfalse(is_blank, texts), ruler.find, ruler.matcher, ruler.hierarchy)
    if not result.documents:
        raise empty_corpus(corpus)
    return result
