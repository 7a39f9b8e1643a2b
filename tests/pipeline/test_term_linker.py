import pickle
import tracemalloc

import pytest
import spacy
from spacy.tokens import DocBin, Span

import spacy_pu.pipeline.factories
import spacy_pu.pipeline.term_linker

TERMS = [
    ("olanzapine", "DRUG", "C1"),
    ("Zyprexa", "DRUG", "C1"),
    ("hypertension", "DISEASE", "D0"),
    ("multiple sclerosis", "DISEASE", "D1"),
    ("MS", "DISEASE", "D1"),
    ("mitral stenosis", "DISEASE", "D2"),
    ("MS", "DISEASE", "D2"),
    ("Infarction, Myocardial", "DISEASE", "D3"),
    ("gout", "DISEASE", ""),
]


def patterns(terms):
    return [{"pattern": text, "label": label, "id": concept} for text, label, concept in terms]


def pipeline(terms=TERMS, ruler=True, **config):
    nlp = spacy.blank("en")
    if ruler:
        nlp.add_pipe("distant_ruler").add_patterns(patterns(terms))
    linker = nlp.add_pipe("term_linker", config=config)
    if not ruler:
        linker.add_patterns(patterns(terms))
    nlp.initialize()
    return nlp


def link(nlp, marked, label="DISEASE"):
    """Link a text in which a model has found what stands in braces."""
    doc, at = nlp(marked.replace("{", "").replace("}", ""), disable=["term_linker"]), 0
    for number, part in enumerate(marked.replace("}", "{").split("{")):
        if number % 2:
            doc.set_ents([doc.char_span(at, at + len(part), label)], default="unmodified")
            for token in doc.char_span(at, at + len(part)):
                token.ent_id = token.ent_kb_id = 0
        at += len(part)
    return nlp.get_pipe("term_linker")(doc).ents


def ids(entities):
    assert [e.id_ for e in entities] == [e.kb_id_ for e in entities]
    return [e.kb_id_ for e in entities]


def test_a_hit_keeps_its_id_and_gets_the_preferred_name_without_an_index():
    nlp = pipeline()
    doc = nlp("Zyprexa was given")
    [hit] = doc.ents
    assert (ids([hit]), hit._.concept_name, hit._.concept_similarity) == (["C1"], "olanzapine", 1)
    assert (hit._.pu_score, hit._.concept_ambiguous) == (1, False)
    assert [token.ent_iob_ for token in doc] == ["B", "", ""]
    nlp.to_bytes()
    assert "search" not in vars(nlp.get_pipe("term_linker")._concepts)


@pytest.mark.parametrize("terms", [TERMS, TERMS[:3], TERMS[:1]])
def test_a_misspelling_is_linked_and_a_stranger_is_not(terms):
    near, far = link(pipeline(terms), "{olanzepine} and {clozaril}", "DRUG")
    assert ids([near, far]) == ["C1", ""]
    assert 0.5 < near._.concept_similarity < 1
    assert (far._.concept_name, far._.concept_similarity) == (None, None)


@pytest.mark.parametrize("ruler", [True, False])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{Mitral stenosis} ({MS}). {MS} worsened.", ["D2"] * 3),
        ("{Multiple sclerosis} is not {mitral stenosis} ({MS}).", ["D1", "D2", "D2"]),
        ("{MS} worsened, as {mitral stenosis} does.", ["D2", "D2"]),
        ("{MS}: {multiple sclerosis} or {mitral stenosis}?", ["", "D1", "D2"]),
        ("{Myocardial infarctions} ({MI}) are common. {MI} recurred.", ["D3"] * 3),
    ],
)
def test_the_document_explains_its_names(text, expected, ruler):
    assert ids(link(pipeline(ruler=ruler), text)) == expected


def test_a_shared_name_with_no_clue_lists_its_concepts():
    [entity] = link(pipeline(ruler=False), "{MS} worsened.")
    assert (ids([entity]), entity._.concept_ambiguous) == ([""], True)
    assert entity._.concept_candidates == [
        ("D1", "multiple sclerosis", 1),
        ("D2", "mitral stenosis", 1),
    ]


def test_a_short_form_is_its_long_form_and_not_the_listed_name():
    nlp = pipeline(ruler=False)
    assert ids(link(nlp, "After myocardial infarction (MI), {MI} recurred.")) == ["D3"]
    [entity] = link(nlp, "By mass photometry sizing (MS), {MS} worked.")
    assert (entity.kb_id_, entity._.concept_ambiguous) == ("", False)


def test_an_extension_gets_the_concept_of_its_whole_text_or_else_the_hits():
    nlp = pipeline([*TERMS, ("pulmonary hypertension", "DISEASE", "D4")])
    text = "{arterial hypertension}, {pulmonery hypertension}, {very badly treated hypertension}"
    entities = link(nlp, text)
    assert ids(entities) == ["D0", "D4", "D0"]
    assert all(0 < entity._.concept_similarity < 1 for entity in entities)


def test_a_short_form_follows_a_long_form_that_is_shared_or_extended():
    nlp = pipeline([*TERMS, ("marsh fever", "DISEASE", "F1"), ("marsh fever", "DISEASE", "F2")])
    entities = link(nlp, "Marsh fever (MF) is rare. MF recurs.")
    assert {(e.kb_id_, e._.concept_ambiguous) for e in entities} == {("", True)}
    assert ids(link(nlp, "{Very badly treated hypertension} ({VBTH}).")) == ["D0", "D0"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{OLZ} is {olanzapine}", ["C1", "C1"]),
        ("{OLZ} is new", [""]),
        ("{olanzapine} ({LY170}), then {LY170}", ["C1"] * 3),
        ("{olanzapine} ({USA})", ["C1", ""]),
    ],
)
def test_an_undefined_symbol_may_stand_for_a_name_of_its_document(text, expected):
    assert ids(link(pipeline(ruler=False), text, "DRUG")) == expected


def test_a_similar_word_with_another_meaning_is_not_linked():
    assert ids(link(pipeline(), "{hypotension}, unlike {hypertension}")) == ["", "D0"]


@pytest.mark.parametrize("threshold", [None, 0.0])
def test_a_text_that_is_broader_than_a_name_does_not_take_its_id(threshold):
    terms = [("cold urticaria", "X", "1"), ("heat urticaria", "X", "2")]
    nlp = pipeline(terms, ruler=False, threshold=threshold)
    broad, named = link(nlp, "{urticaria} or {heat urticaria}", "X")
    assert ids([broad, named]) == ["", "2"]
    assert {concept for concept, _, _ in broad._.concept_candidates} == {"1", "2"}


def test_only_a_label_of_the_terminology_narrows_the_concepts():
    nlp = pipeline(ruler=False)
    for name in ("{olanzapine}", "{olanzepine}"):
        found = [ids(link(nlp, name, label)) for label in ("DRUG", "DISEASE", "PRODUCT")]
        assert found == [["C1"], [""], ["C1"]]


def test_the_closest_spelling_wins_among_variants():
    terms = [("AIDS", "X", "1"), ("aid", "X", "2"), ("IL-1 2", "X", "3"), ("IL 12", "X", "4")]
    found = link(pipeline(terms, ruler=False), "{AIDS}, {aid}, {IL12}", "X")
    assert ids(found) == ["1", "2", "4"]


def test_terms_without_ids_change_nothing():
    nlp = pipeline([("gout", "DISEASE", "")])
    nlp.from_bytes(nlp.to_bytes())
    assert [(e.kb_id_, e._.concept_candidates) for e in nlp("gout").ents] == [("", None)]


def test_a_linker_without_terms_follows_its_ruler_after_it_was_used():
    nlp = pipeline()
    ruler, text = nlp.get_pipe("distant_ruler"), "{hypertensoin} and {osteoporosys}"
    assert ids(link(nlp, text)) == ["D0", ""]
    ruler.add_patterns(patterns([("osteoporosis", "DISEASE", "D4")]))
    assert ids(link(nlp, text)) == ["D0", "D4"]
    assert nlp("osteoporosis").ents[0]._.concept_name == "osteoporosis"
    ruler.remove("D0")
    assert ids(link(nlp, text)) == ["", "D4"]


def test_an_id_from_another_ruler_stays():
    nlp = pipeline(ruler=False)
    nlp.add_pipe("entity_ruler", first=True).add_patterns(patterns([("gout", "DISEASE", "X9")]))
    assert ids(nlp("gout").ents) == ["X9"]


def test_linking_twice_and_a_docbin_change_nothing():
    nlp = pipeline()
    doc = link(nlp, "{hypertensoin} and MS after Zyprexa")[0].doc

    def state(doc):
        return [
            (e.kb_id_, e._.concept_similarity, list(e._.concept_candidates), e._.concept_ambiguous)
            for e in doc.ents
        ]

    before = state(doc)
    [copy] = (
        DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(nlp.vocab)
    )
    assert state(nlp.get_pipe("term_linker")(doc)) == before
    assert [e.kb_id_ for e in copy.ents] == [row[0] for row in before]


@pytest.mark.parametrize("terms", [TERMS, [("gout", "DRUG", "")], [("+", "DRUG", "P")]])
def test_saving_keeps_the_links_and_the_threshold(terms, tmp_path):
    nlp = pipeline(terms)
    nlp.get_pipe("term_linker").threshold = 1 / 3
    nlp.to_disk(tmp_path)
    blank = spacy.util.load_model_from_config(nlp.config)
    results = [
        [(e.kb_id_, e._.concept_candidates) for e in link(one, "{olanzepine} {+} MS", "DRUG")]
        + [one.get_pipe("term_linker").threshold]
        for one in (
            nlp,
            spacy.load(tmp_path),
            blank.from_bytes(nlp.to_bytes()),
            pickle.loads(pickle.dumps(nlp)),
        )
    ]
    assert results[1:] == results[:1] * 3


def test_the_threshold_can_be_overridden_at_load(tmp_path):
    pipeline().to_disk(tmp_path)
    nlp = spacy.load(tmp_path, config={"components.term_linker.threshold": 1.0})
    near, listed = link(nlp, "{olanzepine}, {olanzapine}", "DRUG")
    assert (ids([near, listed]), near._.concept_candidates[0][0]) == (["", "C1"], "C1")
    with pytest.raises(spacy_pu.InputError, match="0 to 1"):
        pipeline(threshold=70.0)


@pytest.mark.parametrize("name", ["cfg", "names.json", "index.json", "index.npz"])
def test_a_damaged_file_is_named(name, tmp_path):
    linker = pipeline().get_pipe("term_linker")
    linker.to_disk(tmp_path)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) // 2])
    with pytest.raises(spacy_pu.InputError, match=f"{name}: .*damaged"):
        linker.from_disk(tmp_path)


def test_terms_come_from_a_file_and_can_be_added_after_linking(write):
    nlp = spacy.blank("en")
    linker = nlp.add_pipe("term_linker")
    terms = write("terms.csv", "term,label,id\nolanzapine,DRUG,C1")
    linker.initialize(list, nlp=nlp, terms=str(terms))
    doc = nlp.make_doc("olanzepine aspirine")
    doc.ents = [Span(doc, 0, 1, "DRUG"), Span(doc, 1, 2, "DRUG")]
    assert ids(linker(doc).ents) == ["C1", ""]
    linker.add_patterns(patterns([("aspirin", "DRUG", "C2")]))
    assert ids(linker(doc).ents) == ["C1", "C2"]


def test_memory_does_not_grow_with_the_ids_that_share_a_name_times_its_mentions():
    def peak(ids):
        nlp = pipeline([("marsh fever", "X", f"C{n}") for n in range(ids)] + [("ague", "X", "C99")])
        assert [e.kb_id_ for e in nlp("marsh fever or ague").ents] == ["C99", "C99"]
        tracemalloc.start()
        try:
            doc = nlp("She had marsh fever. " * 200)
            assert all(entity._.concept_ambiguous for entity in doc.ents)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2000) < 2 * peak(100)
