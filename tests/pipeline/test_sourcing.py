import spacy
from spacy.training import Example

from tests import toy


def test_the_components_go_in_front_of_a_stock_ner(model):
    nlp, ours, name = spacy.blank("en"), spacy.load(model), toy.names("DRUG")[-1]
    nlp.add_pipe("ner")
    text = f"The patient took {name} for a week ."
    example = Example.from_dict(nlp.make_doc(text), {"entities": [(4, 11, "WHO")]})
    optimizer = nlp.initialize(lambda: [example])
    for _ in range(20):
        nlp.update([example], sgd=optimizer)
    for pipe in reversed(ours.pipe_names):
        nlp.add_pipe(pipe, source=ours, first=True)
    assert [(e.text, e.label_) for e in nlp(text).ents] == [("patient", "WHO"), (name, "DRUG")]
