"""Distillation: a small CNN learns from what the pipeline tags."""

from collections.abc import Sequence

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.ner.export.copies import agreement, with_new_pu_ner
from spacy_pu.ner.training.loop import pu_ner_settings, read_config, run_training
from spacy_pu.pipeline.pu_ner import find_pu_ner

CONFIG = "distilled"
WORDS_PER_STEP = 100  # of the corpus, which at the config's batch size is read ten times
MIN_STEPS, MAX_STEPS = 100, 6000
HELD_OUT_EVERY = 20  # one passage in this many is kept from training, to measure agreement on


def to_cnn(nlp: Language, tagged: Sequence[Doc], seed: int) -> tuple[Language, dict[str, float]]:
    """Return the distilled copy, and its agreement with the original."""
    docs = [doc for at, doc in enumerate(tagged) if at % HELD_OUT_EVERY != 1]
    steps = int(numpy.clip(sum(map(len, docs)) // WORDS_PER_STEP, MIN_STEPS, MAX_STEPS))
    config = read_config(CONFIG, {"system.seed": seed, "training.max_steps": steps})
    original = find_pu_ner(nlp)
    kept = {"existing_ents": original.existing_ents, "abbreviations": original.cfg["abbreviations"]}
    copy = with_new_pu_ner(nlp, pu_ner_settings(config) | kept)
    for label in original.labels:
        find_pu_ner(copy).add_label(label)
    run_training(copy, docs, config)
    return copy, {"cnn": agreement(copy, tagged[1::HELD_OUT_EVERY] or tagged)}
