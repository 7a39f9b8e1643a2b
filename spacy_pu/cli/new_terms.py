from typer import echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table

_ROWS_SHOWN = 10


def new_terms(
    model: options.Model,
    corpus: options.Corpus,
    output: options.TableOutput,
    gpu_id: options.GpuId = -1,
    overwrite: options.Overwrite = False,
) -> None:
    """List the names that a pipeline finds and its term list lacks."""
    terms = spacy_pu.new_terms(model, corpus, output, gpu_id=gpu_id, overwrite=overwrite)
    print_table(
        ["Term", "Label", "Count"], ((t.term, t.label, t.count) for t in terms[:_ROWS_SHOWN])
    )
    echo(f"Wrote {len(terms)} term(s) to {output}. Mark them yes or no, and add it to --terms.")
