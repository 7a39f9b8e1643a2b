"""Annotating a corpus with a term list (label) or a trained pipeline (tag)."""

from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language

from spacy_pu.errors import warn
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import check_output_file
from spacy_pu.models.devices import use_device
from spacy_pu.ner.formats.corpus import empty_corpus
from spacy_pu.ner.formats.tagged import TAGGED_SUFFIXES
from spacy_pu.ner.pipelines import (
    adapt_ruler,
    add_linker,
    add_ruler,
    blank_pipeline,
    load_pipeline,
    pipeline_digest,
    ruler_options,
    threshold_set,
    warn_of_distrusted,
)
from spacy_pu.ner.sharded import Counts, ShardedCorpus
from spacy_pu.scale.workers import open_workers
from spacy_pu.terms.read import term_files
from spacy_pu.terms.rules import Case


def label(
    corpus: Paths,
    terms: Paths,
    output: PathLike,
    *,
    block: PathLike | None = None,
    case: Case = "auto",
    plurals: bool | None = None,
    variants: bool = True,
    abbreviations: bool = True,
    trust_hits: bool = False,
    term_column: str | None = None,
    id_column: str | None = None,
    synonym_columns: Sequence[str] | None = None,
    label_column: str | None = None,
    lang: str = "en",
    n_process: int = 1,
    ray_address: str | None = None,
    strict: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Counts:
    """Write the corpus with the terms as entities. In a .spacy file, other tokens are missing."""
    paths, output = as_paths(corpus), Path(output)
    inputs = [*paths, *term_files(terms), *as_paths(block)]
    check_output_file(output, TAGGED_SUFFIXES, overwrite=overwrite, inputs=inputs)
    nlp = blank_pipeline(lang)
    ruler = add_ruler(nlp, terms, **ruler_options(locals()))
    shards = ShardedCorpus(paths, output, inputs, strict=strict, encoding=encoding)
    if not shards.has_text:
        raise empty_corpus(paths)
    adapt_ruler(ruler, shards.documents())
    warn_of_distrusted(ruler.distrusted)
    add_linker(nlp, ruler)
    with open_workers(n_process, ray_address) as workers:
        counts = shards.run(nlp, pipeline_digest(nlp), workers, "Labelling")
    if missing := [name for name in ruler.labels if not counts.entities[name]]:
        counts.entities.update(dict.fromkeys(missing, 0))
        warn(
            f"There are no hits for {', '.join(missing)}. "
            "Check that the terms occur in the text, or try --case fold."
        )
    return counts


def tag(
    model: PathLike | Language,
    corpus: Paths,
    output: PathLike,
    *,
    threshold: float | None = None,
    n_process: int = 1,
    ray_address: str | None = None,
    gpu_id: int = -1,
    strict: bool = False,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Counts:
    """Write the corpus with the model's entities."""
    paths, output = as_paths(corpus), Path(output)
    inputs = [*paths, *(() if isinstance(model, Language) else Path(model).glob("*/"))]
    check_output_file(output, TAGGED_SUFFIXES, overwrite=overwrite, inputs=inputs)
    use_device(-1 if ray_address else gpu_id)
    nlp = load_pipeline(model)
    with threshold_set(nlp, threshold):
        job = f"{pipeline_digest(nlp, unchanged=nlp is not model)}{threshold}"
        shards = ShardedCorpus(paths, output, inputs, strict=strict, encoding=encoding)
        if not shards.has_text:
            warn("The corpus has no text.")
        with open_workers(n_process, ray_address, gpu_id) as workers:
            return shards.run(nlp, job, workers, "Tagging")
