"""Annotating a corpus with a term list. Nothing here imports torch."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy_pu.errors import warn
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import reserved
from spacy_pu.ner.formats.corpus import empty_corpus
from spacy_pu.ner.formats.tagged import TAGGED_SUFFIXES
from spacy_pu.ner.list_pipeline import ListPipeline
from spacy_pu.ner.pipelines import (
    adapt_ruler,
    add_context_rules,
    add_linker,
    add_ruler,
    loading_language,
    warn_of_distrusted,
)
from spacy_pu.ner.sharded import Counts, ShardedCorpus
from spacy_pu.options import LABEL, Options, takes_options
from spacy_pu.scale.workers import open_workers
from spacy_pu.terms.read import term_files


@takes_options(*LABEL)
def label(corpus: Paths, terms: Paths, output: PathLike, *, options: Options) -> Counts:
    """Write the corpus with the terms as entities. In a .spacy file, other tokens are missing."""
    paths, output = as_paths(corpus), Path(output)
    inputs = [*paths, *term_files(terms), *as_paths(options.block)]
    inputs += as_paths(options.context_rules)
    with reserved(output, TAGGED_SUFFIXES, options.overwrite, inputs):
        writes_docs = output.suffix.lower() == ".spacy"
        with loading_language(options.lang):
            nlp = ListPipeline(options.lang, lexical_attributes=writes_docs)
        add_context_rules([nlp.add_pipe("mention_context")] if options.context else [], options)
        with _gc_paused():
            ruler = add_ruler(nlp, terms, options)
        if not writes_docs:
            ruler.store.excluded = []  # no other format holds known negatives
        shards = ShardedCorpus(paths, output, inputs, options)
        if not shards.has_text:
            raise empty_corpus(paths)
        with _gc_paused():
            adapt_ruler(ruler, shards.documents())
            warn_of_distrusted(ruler.distrusted)
            add_linker(nlp, ruler)
        with open_workers(options.n_process, options.ray_address) as workers:
            counts = shards.run(nlp, ruler.state().digest(), workers, "Labelling")
    if missing := [name for name in ruler.labels if not counts.entities[name]]:
        counts.entities.update(dict.fromkeys(missing, 0))
        warn(
            f"There are no hits for {', '.join(missing)}. "
            "Check that the terms occur in the text, or try --case fold."
        )
    return counts


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Keep the garbage collector from searching a large index again and again as it is built."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # what the calling program has frozen stays so
            gc.freeze()
            gc.unfreeze()  # which leaves the new objects in the oldest generation
        if was_enabled:
            gc.enable()
