import random
from collections import Counter

import pytest
import spacy
from spacy.training import Example

from spacy_pu.ner.training.batches import NameLists


def test_rare_and_long_names_are_set_beside_others_as_often_as_common_ones():
    nlp, examples = spacy.blank("en"), []
    for name, label in [("oak", "A")] * 50 + [("elm", "A"), ("red fir", "A"), ("wren", "B")]:
        entities = [(0, len(name), label)]
        examples.append(Example.from_dict(nlp.make_doc(f"{name} here"), {"entities": entities}))
    random.seed(0)
    augment = NameLists(examples, count=10)
    lists = (augment(examples[0]).reference.ents for _ in range(5_000))
    added = Counter(name.text for names in lists for name in names[1:])
    shares = {name: count / added.total() for name, count in added.items()}
    assert shares == pytest.approx({"oak": 0.25, "elm": 0.25, "red fir": 0.5}, abs=0.04)
