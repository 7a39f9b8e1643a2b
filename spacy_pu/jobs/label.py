"""Labelling a corpus with a term list."""

from pathlib import Path

from spacy_pu.errors import warn
from spacy_pu.formats.corpus import empty_corpus
from spacy_pu.formats.files import PathLike, Paths, as_paths
from spacy_pu.formats.output import check_output_file
from spacy_pu.formats.tagged import TAGGED_SUFFIXES
from spacy_pu.formats.terms import term_files
from spacy_pu.jobs.pipelines import add_ruler, blank_pipeline, pipeline_digest
from spacy_pu.jobs.sharded import Counts, ShardedCorpus
from spacy_pu.matching.matcher import Case
from spacy_pu.scale.workers import open_workers


def label(
    corpus: Paths,
    terms: Paths,
    output: PathLike,
    *,
    block: PathLike | None = None,
    case: Case = "smart",
    plurals: bool = False,
    lang: str = "en",
    n_process: int = 1,
    ray_address: str | None = None,
    strict: bool = False,
    overwrite: bool = False,
) -> Counts:
    """Write the corpus with the terms as entities. In a .spacy file, other tokens are missing."""
    paths, output = as_paths(corpus), Path(output)
    inputs = [*paths, *term_files(terms), *as_paths(block or ())]
    check_output_file(output, TAGGED_SUFFIXES, overwrite=overwrite, inputs=inputs)
    nlp = blank_pipeline(lang)
    ruler = add_ruler(nlp, terms, block=block, case=case, plurals=plurals)
    shards = ShardedCorpus(paths, output, inputs, strict=strict)
    if not shards.has_text:
        raise empty_corpus(paths)
    with open_workers(n_process, ray_address) as workers:
        counts = shards.run(nlp, pipeline_digest(nlp), workers, -1, "Labelling")
    if missing := [name for name in ruler.labels if not counts.entities[name]]:
        counts.entities.update(dict.fromkeys(missing, 0))
        warn(
            f"There are no hits for {', '.join(missing)}. "
            "Check that the terms occur in the text, or try --case fold and --plurals."
        )
    return counts
