"""Annotating a corpus with a trained pipeline."""

from pathlib import Path

from spacy.language import Language

from spacy_pu.errors import warn
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import reserved
from spacy_pu.models.devices import use_device
from spacy_pu.ner.formats.tagged import TAGGED_SUFFIXES
from spacy_pu.ner.pipelines import (
    context_added,
    load_pipeline,
    pipeline_digest,
    threshold_set,
)
from spacy_pu.ner.sharded import Counts, ShardedCorpus
from spacy_pu.options import TAG, Options, takes_options
from spacy_pu.scale.workers import open_workers


@takes_options(*TAG)
def tag(
    model: PathLike | Language,
    corpus: Paths,
    output: PathLike,
    *,
    threshold: float | None = None,
    options: Options,
) -> Counts:
    """Write the corpus with the model's entities."""
    paths, output = as_paths(corpus), Path(output)
    inputs = [*paths, *(() if isinstance(model, Language) else Path(model).glob("*/"))]
    inputs += as_paths(options.context_rules)
    with reserved(output, TAGGED_SUFFIXES, options.overwrite, inputs):
        use_device(-1 if options.ray_address else options.gpu_id)
        nlp = load_pipeline(model)
        with threshold_set(nlp, threshold), context_added(nlp, options):
            job = f"{pipeline_digest(nlp, unchanged=nlp is not model)}{threshold}"
            shards = ShardedCorpus(paths, output, inputs, options)
            if not shards.has_text:
                warn("The corpus has no text.")
            with open_workers(options.n_process, options.ray_address, options.gpu_id) as workers:
                return shards.run(nlp, job, workers, "Tagging")
