"""Running a pipeline over a corpus."""

from pathlib import Path

from spacy.language import Language

from spacy_pu.errors import warn
from spacy_pu.formats.files import PathLike, Paths, as_paths
from spacy_pu.formats.output import check_output_file
from spacy_pu.formats.tagged import TAGGED_SUFFIXES
from spacy_pu.jobs.devices import use_device
from spacy_pu.jobs.pipelines import load_pipeline, pipeline_digest, threshold_set
from spacy_pu.jobs.sharded import Counts, ShardedCorpus
from spacy_pu.scale.workers import open_workers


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
        shards = ShardedCorpus(paths, output, inputs, strict=strict)
        if not shards.has_text:
            warn("The corpus has no text.")
        with open_workers(n_process, ray_address, gpu_id) as workers:
            return shards.run(nlp, job, workers, gpu_id, "Tagging")
