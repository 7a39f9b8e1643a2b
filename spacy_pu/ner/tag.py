"""Annotating a corpus with a term list (label) or a trained pipeline (tag)."""

from pathlib import Path

from spacy.language import Language

from spacy_pu.errors import warn
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import reserved
from spacy_pu.models.devices import use_device
from spacy_pu.ner.formats.corpus import empty_corpus
from spacy_pu.ner.formats.tagged import TAGGED_SUFFIXES
from spacy_pu.ner.pipelines import (
    adapt_ruler,
    add_linker,
    add_ruler,
    blank_pipeline,
    context_added,
    load_pipeline,
    pipeline_digest,
    threshold_set,
    warn_of_distrusted,
)
from spacy_pu.ner.sharded import Counts, ShardedCorpus
from spacy_pu.options import LABEL, TAG, Options, takes_options
from spacy_pu.scale.workers import open_workers
from spacy_pu.terms.read import term_files


@takes_options(*LABEL)
def label(corpus: Paths, terms: Paths, output: PathLike, *, options: Options) -> Counts:
    """Write the corpus with the terms as entities. In a .spacy file, other tokens are missing."""
    paths, output = as_paths(corpus), Path(output)
    inputs = [*paths, *term_files(terms), *as_paths(options.block)]
    inputs += as_paths(options.context_rules)
    with reserved(output, TAGGED_SUFFIXES, options.overwrite, inputs):
        nlp = blank_pipeline(options.lang)
        ruler = add_ruler(nlp, terms, options)
        if output.suffix.lower() != ".spacy":
            ruler.store.excluded = []  # no other format holds known negatives
        shards = ShardedCorpus(paths, output, inputs, options)
        if not shards.has_text:
            raise empty_corpus(paths)
        adapt_ruler(ruler, shards.documents())
        warn_of_distrusted(ruler.distrusted)
        add_linker(nlp, ruler)
        with (
            context_added(nlp, options),
            open_workers(options.n_process, options.ray_address) as workers,
        ):
            counts = shards.run(nlp, ruler.state().digest(), workers, "Labelling")
    if missing := [name for name in ruler.labels if not counts.entities[name]]:
        counts.entities.update(dict.fromkeys(missing, 0))
        warn(
            f"There are no hits for {', '.join(missing)}. "
            "Check that the terms occur in the text, or try --case fold."
        )
    return counts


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
