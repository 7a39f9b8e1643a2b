from typer import echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table


def tag(
    model: options.Model,
    corpus: options.Corpus,
    output: options.TaggedOutput,
    threshold: options.Threshold = None,
    n_process: options.NProcess = 1,
    ray_address: options.RayAddress = None,
    gpu_id: options.GpuId = -1,
    strict: options.Strict = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find entities with a trained pipeline."""
    counts = spacy_pu.tag(
        model,
        corpus,
        output,
        threshold=threshold,
        n_process=n_process,
        ray_address=ray_address,
        gpu_id=gpu_id,
        strict=strict,
        overwrite=overwrite,
    )
    print_table(["Label", "Entities"], sorted(counts.entities.items()))
    echo(f"Wrote {counts.documents} document(s) to {output}.")
