"""Listing the names that a pipeline finds in a corpus and its term list lacks."""

from pathlib import Path

from spacy.language import Language

from spacy_pu.curation.new_terms import NewTerm, find_new_terms, write_new_terms
from spacy_pu.formats.corpus import read_corpus
from spacy_pu.formats.files import PathLike, Paths, as_paths
from spacy_pu.formats.output import check_output_file
from spacy_pu.formats.spreadsheets import TABLE_SUFFIXES
from spacy_pu.jobs.devices import use_device
from spacy_pu.jobs.pipelines import load_pipeline, tag_documents
from spacy_pu.scale.shards import spool


def new_terms(
    model: PathLike | Language,
    corpus: Paths,
    output: PathLike | None = None,
    *,
    gpu_id: int = -1,
    overwrite: bool = False,
) -> list[NewTerm]:
    """Best first. With yes and no in its decision column, `output` is a term list."""
    if output is not None:
        check_output_file(
            Path(output), TABLE_SUFFIXES, overwrite=overwrite, inputs=as_paths(corpus)
        )
    documents = spool(read_corpus(corpus))
    use_device(gpu_id)
    terms = find_new_terms(tag_documents(load_pipeline(model), documents))
    if output is not None:
        write_new_terms(Path(output), terms)
    return terms
