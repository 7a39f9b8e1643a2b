"""What a spaCy user would do without spacy-pu's model: label with a ruler, and train stock ner."""

import random
from itertools import count

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed

from spacy_pu.models.optimizers import create_adamw, create_warmup_linear
from spacy_pu.ner.training.batches import create_augmenting_batcher
from spacy_pu.ner.training.loop import read_config
from spacy_pu.ner.training.readers import passage_examples
from spacy_pu.progress import track


def train_stock_ner(nlp: Language, docs: list[Doc]) -> None:
    """Add stock ner behind the ruler, with the student's encoder, steps, batches and rates."""
    fix_random_seed(0)
    student = read_config("student")
    for doc in docs:
        doc.set_ents(list(doc.ents))  # the rest becomes O, as after entity_ruler
    examples: list[Example] = list(passage_examples(nlp, docs))
    model = {"tok2vec": student["components"]["pu_ner"]["model"]["tok2vec"], "use_upper": False}
    ner = nlp.add_pipe("ner", config={"model": model})
    # The parser needs its tok2vec's width before it initialises that.
    ner.initialize(lambda: examples, nlp=nlp)  # type: ignore[attr-defined]
    steps, settings = student["training"]["max_steps"], student["training"]["optimizer"]
    rate = settings["learn_rate"]
    schedule = create_warmup_linear(rate["initial_rate"], steps, rate["warmup_steps"])
    optimizer = create_adamw(schedule, settings["head_rate_factor"])
    batcher = create_augmenting_batcher(name_lists=0)
    batches = (batch for _ in count() for batch in batcher(random.sample(examples, len(examples))))
    for _ in track(range(steps), "Training stock ner"):
        nlp.update(next(batches), sgd=optimizer)
        optimizer.step_schedules()
