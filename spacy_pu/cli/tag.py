from typer import echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table


def tag(
    model: options.Model,
    corpus: options.Corpus,
    output: options.TaggedOutput,
    threshold: options.Threshold = None,
    gpu_id: options.GpuId = -1,
    overwrite: options.Overwrite = False,
) -> None:
    """Find entities with a trained pipeline."""
    counts = spacy_pu.tag(
        model, corpus, output, threshold=threshold, gpu_id=gpu_id, overwrite=overwrite
    )
    print_table(["Label", "Entities"], sorted(counts.items()))
    echo(f"Wrote {output}.")
