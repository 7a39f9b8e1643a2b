"""The commands that use a trained pipeline."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

import spacy_pu
from spacy_pu.cli import options
from spacy_pu.cli.printing import print_table, printable
from spacy_pu.options import FILES, TAG


@options.shared(*TAG)
def tag(
    model: options.Model,
    corpus: options.Corpus,
    output: options.TaggedOutput,
    threshold: options.Threshold = None,
    **shared: Any,
) -> None:
    """Find entities with a trained pipeline.

    **Output**, here and in `label`

    - In `.jsonl`, a field of yours named `spans` or `overlapping` gets the prefix `original_`. Span
      extensions that your own components set are written too, with the prefix `user_` if their name
      is taken.
    - In a table, `document` is the document's number. Its fields follow, or its file and line if it
      has none. An overlapping mention is named in the first row that it overlaps, or else has its
      own.
    - PubTator has no overlapping mentions or context flags. BioC has them as infons, and brat as
      attributes. These three name a document by its `id` or `pmid` field, or else by its number.
    - `--overwrite` replaces a brat folder only if every file is as spacy-pu wrote it, so
      corrections are never lost.

    **Context rules.** The `scope` of a cue is one of these. `spacy_pu/context/en.tsv` has the
    English rules.

    - `forward` (the default), `backward` or `both` sets its flag on the list of mentions on that
      side, and `next` or `previous` on the one mention beside it.
    - `answer` sets it on the mention before, if no word follows, as in a form. `adjacent` works as
      `normal` does.
    - `heading` sets it in its section. With no flag, it only ends the section before.
    - `section end` and `subject` end a section of their flag. A subject like `she` does not if the
      section has a word of the list `<she>`.
    - `stop` ends a cue of its flag, or with no flag any cue.
    - `verb` ends a cue that has reached a mention, and `preposition` pauses it until the next
      `separator`.
    - `filler` may stand between a mention and a cue of `next`, `previous` or `adjacent`.
    - `ignore` hides the shorter cue inside it, as `no change` hides `no`.
    - `define` makes a list, named in the column `flag`, which other cues use as `<name>`.

    In a cue, `a|b` is either word, `a|` is an optional word, and `_` joins the words of one
    alternative. Letter case does not matter, and the longest phrase wins.

    **Large corpora**, here and in `label` and `expand`

    - The input is read once before the work starts, and copied to `TMPDIR`. `.spacy` and `.xlsx`
      output is put together in memory, so prefer `.jsonl` or `.csv`.
    - `--n-process` helps `label` and a distilled model, while a transformer uses all cores anyway.
      The output does not depend on it, except that some builds of torch round differently with
      another number of threads.
    - Finished shards are kept in `.OUTPUT.shards`, and unreadable records in
      `OUTPUT.rejected.jsonl`. Only their owner can read them. A fault that leaves the rest of a
      file in doubt, such as an unclosed quotation mark, always stops the job.
    - On Ray, each free CPU gets a worker, or with `--gpu-id 0` each free GPU. Each step waits up to
      10 seconds for busy ones, and fails if none is free. Only the machine that runs the command
      reads and writes files, and it needs no GPU. Every node needs the same spacy-pu and, for
      `expand`, the same encoder.
    - spacy-pu never starts Ray itself, because Ray then queries cloud metadata addresses.
      `--ray-address local` uses plain processes. For several GPUs of one machine, run `ray start
      --head` and pass `auto`.

    **Precision.** On a CPU, a pipeline from `train` tags in int8, and so do the frozen encoders of
    the teacher and of `expand`. An encoder whose vectors would lose a cosine of 0.99 on a probe
    text is not converted. It then runs in bfloat16 if the processor has that, as training does.
    `SPACY_PU_PRECISION=float32` turns both off. Scores can differ slightly between processors.

    **GPU.** Thinc needs CuPy as well as a CUDA build of torch, both for the same major version of
    CUDA. The `gpu` extra installs `cupy-cuda13x`. If `torch.version.cuda` is 12, install
    `cupy-cuda12x` instead. On Windows, get a CUDA build of torch from pytorch.org first.
    The GPU path is untested, and `make check-gpu` checks it on yours.
    """
    counts = spacy_pu.tag(model, corpus, output, threshold=threshold, **shared)
    print_table(["Label", "Entities"], sorted(counts.entities.items()))
    echo(f"Wrote {counts.documents} document(s) to {output}.")


def explain(
    model: options.Model,
    text: Annotated[str, Argument(help="The text itself, in quotation marks.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say why a pipeline tags what it does in a text, and why not the rest.

    It gives the rule behind each hit, the score of each prediction and each id, the cue behind each
    context flag, and the reason why a similar term is no hit. The text may have 100,000 characters,
    and misspellings are looked for in about the first 150 untagged words. A wheel, and a pipeline
    from before 0.3.0, cannot name a blocked term.
    """
    found = spacy_pu.explain(model, text)
    echo(json.dumps(asdict(found), indent=2) if as_json else printable(str(found), keep="\n"))


@options.shared("gpu_id", *FILES)
def evaluate(
    model: options.Model,
    gold: Annotated[
        Path, Argument(help="Fully labelled CoNLL, JSONL, .spacy, PubTator, BioC or brat data.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with scores from 0 to 1.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="A .json file to write.")] = None,
    threshold: options.Threshold = None,
    overlapping: Annotated[
        bool | None,
        Option(help="Score overlapping mentions too. By default, if the gold has any."),
    ] = None,
    **shared: Any,
) -> None:
    """Score a pipeline against gold labels.

    An entity is right only if its label and both boundaries are. Token accuracy compares each gold
    token's label, or its lack of one. A document with rejected spans is refused, unless it is
    marked `"complete": true`.

    Where the gold has ids, the headline is `concepts_f`, the micro F1 over each document's set of
    ids. `ids_f` is over the mentions that carry an id, and `ids_accuracy` is the share of right ids
    among those with the right boundaries and label.

    - A prediction without an id costs recall, and is not a wrong id. A gold mention without one
      costs no recall.
    - An id is right if it is any of the gold mention's. A prefix like `MESH:` that only one side
      has is ignored, and an alternate or replaced id stands for the current one.
    - In a review's exported check, each sentence is tagged inside its `context`, and a span with
      `"id_judged": false` does not count towards the ids.
    """
    scores = spacy_pu.evaluate(
        model, gold, output, threshold=threshold, overlapping=overlapping, **shared
    )
    if as_json:
        echo(json.dumps(scores, indent=2))
        return
    rows = [(name, *row.values()) for name, row in scores["ents_per_type"].items()]
    support, listed = sum(row[-1] for row in rows), scores.get("term_list", {})
    for name, found, prefix in [
        ("All labels", scores, "ents_"),
        ("All labels, with ids", scores, "ids_"),
        ("Concepts of each document", scores, "concepts_"),
        ("Term list alone", listed, ""),
        ("Term list alone, with ids", listed, "ids_"),
        ("Term list alone, concepts", listed, "concepts_"),
    ]:
        if f"{prefix}f" in found:
            count = support if prefix in ("ents_", "") else ""
            rows.append((name, *(found[prefix + key] for key in "prf"), count))
    print_table(
        ["Label", "Precision", "Recall", "F1", "Gold entities"],
        ([name, *(f"{100 * value:.2f}" for value in prf), gold] for name, *prf, gold in rows),
    )
    if scores["overlapping"]:
        echo("Overlapping mentions are scored too. --no-overlapping leaves them out.")
    if "ids_accuracy" in scores:
        alone = f" (term list alone: {100 * listed['ids_accuracy']:.2f})" if listed else ""
        echo(f"Right ids among the right mentions: {100 * scores['ids_accuracy']:.2f}{alone}")
    echo(f"Token accuracy: {100 * scores['token_accuracy']:.2f}")


@options.shared("seed", *FILES)
def export(
    model: options.Model,
    output: options.FolderOutput,
    format: Annotated[
        Literal["onnx", "cnn"],
        Option(help="The kind of copy. cnn is the faster, and the less accurate."),
    ] = "onnx",
    corpus: Annotated[
        list[Path] | None,
        Option(help="Raw text to check or distil on, instead of train's sample. Repeatable."),
    ] = None,
    **shared: Any,
) -> None:
    """Write a faster copy of a trained pipeline.

    The copy has the same ruler, labels and threshold, and `spacy.load` and `package` take it. The
    agreement that is printed is with the original, and is not an accuracy. The copy drops the
    figures of a review's check, and should be made after any retraining.

    - `onnx` stores the encoder in int8, for the CPU. The copy is smaller and starts sooner, and if
      an earlier release trained the pipeline, it also tags faster. int8 is kept if its entities
      agree at 97 F1 on 10,000 words of your text, and otherwise float32.
    - `cnn` trains a small CNN on what the model tags, over the model's own wordpiece vectors. It
      finds fewer new names. It reads up to a million words, and wants at least 100,000.
    """
    nlp = spacy_pu.export(model, output, format=format, corpus=corpus or (), **shared)
    found = nlp.meta["spacy_pu"]["export"]
    for variant, agreement in found["agreement"].items():
        echo(f"{variant}: its entities agree with the original's at {100 * agreement:.1f} F1.")
    echo(f"Wrote the {found['kept']} pipeline to {output}, after reading {found['words']:,} words.")


@options.shared("overwrite")
def package(
    model: Annotated[Path, Argument(help="A pipeline's folder.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write the wheels in.")],
    name: Annotated[str, Option(help="The name. my_drugs makes the package en_my_drugs.")],
    version: Annotated[str, Option(help="The package's version.")] = "0.1.0",
    scores: Annotated[
        Path | None, Option(help="The output of evaluate --json, to record in the package.")
    ] = None,
    **shared: Any,
) -> None:
    """Make a pipeline installable with pip.

    It writes the pipeline's wheel and spacy-pu's own. Install them together, or pip will ask a
    package index for `spacy-pu`, a name that this project does not hold there.

    The wheel holds the weights, the terms, the hierarchy, each concept's number of hits, and the
    senses that the corpus gives listed acronyms. Rejected and blocked terms are held as SHA-256
    digests, which can confirm a guess.

    It leaves out the corpus's words, the hits by branch, the training settings, local paths, and
    every extra file of the folder apart from `LICENSE` and `LICENSES_SOURCES`. An encoder that is
    not in the Hugging Face cache is called `local-encoder`. Weights are learned from the corpus,
    and are no guarantee of anonymity.
    """
    wheels = spacy_pu.package(model, output, name=name, version=version, scores=scores, **shared)
    echo(f"Install with: pip install {shlex.join(map(str, wheels))}")
    echo(f'Load with:    spacy.load("{wheels[0].name.split("-")[0]}")')
