"""An id is safe to count: contrasts, broader texts, and spans that are decided with their ids."""

import re

import numpy
import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training import Example

import spacy_pu.pipeline.factories  # noqa: F401
from spacy_pu.ner.new_terms import find_new_terms
from tests.pipeline.test_term_linker import ids, link, patterns, pipeline

NUMBERED = [
    "galectin-1",
    "interleukin-6",
    "type 1 diabetes mellitus",
    "hypokalemia",
    "hepatitis B",
    "prednisone",
    "olanzapine",
    "Ménière disease",
    "Crohn disease",
    "interferon gamma",
    "interferon",
    "Hodgkin lymphoma",
    "lymphoma",
]
SIBLINGS = ["vitamin D deficiency", "Ukraine", "micrognathism", "factor VIII", "adductor tendon"]
FINDINGS = [
    "hypertension",
    "pulmonary arterial hypertension",
    "diabetic neuropathies",
    "depressive disorder",
    "inverted nipple",
    "cupped ear",
    "clinodactyly",
    "finger clinodactyly",
    "olanzapine",
]
OBO = """ontology: t

[Term]
id: T:1
name: fever

[Term]
id: T:2
name: marsh fever
synonym: "ague" EXACT []
is_a: T:1
xref: ICD:A01

[Term]
id: T:3
name: reed marsh fever
synonym: "ague" EXACT []
is_a: T:2

[Term]
id: T:4
name: heron pox

[Term]
id: T:5
name: heron poxin
"""


def named(names):
    return [(name, "X", name) for name in names]


@pytest.fixture(scope="module", params=[True, False], ids=["ruler", "alone"])
def numbered(request):
    return pipeline(named(NUMBERED + SIBLINGS), ruler=request.param)


@pytest.mark.parametrize("threshold", [None, 0.0])
@pytest.mark.parametrize(
    "text",
    [
        "type 2 diabetes mellitus",
        "type II diabetes mellitus",
        "diabetes mellitus",
        "non-Hodgkin lymphoma",
        "vitamin K deficiency",
        "galectin-3",
        "interleukin 8",
        "galectin",
        "hepatitis C",
        "interferon α",
        "factor VII",
        "hyperkalemia",
        "macrognathism",
        "abductor tendon",
        "prednisolone",
        "UK",
    ],
)
def test_a_difference_between_siblings_is_never_bridged(numbered, text, threshold):
    numbered.get_pipe("term_linker").threshold = threshold
    assert ids(link(numbered, f"{{Ukraine}} has {{{text}}} too", "X")) == ["Ukraine", ""]


def test_a_typo_is_linked_and_an_established_word_is_no_typo():
    nlp = pipeline(named([*NUMBERED, "marsh heron"]))
    assert ids(link(nlp, "{olanzepine}, {marsh hero}", "X")) == ["olanzapine", ""]
    nlp.get_pipe("term_linker").fit(["Olanzepine is not olanzapine."] * 3)
    assert ids(link(nlp, "{olanzepine}", "X")) == [""]


def joint(names=FINDINGS, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler").add_patterns(patterns(named(names)))
    nlp.add_pipe("pu_ner", config=config).start_from({"X": 0.1})
    nlp.add_pipe("term_linker").fit([". ".join(names)] * 2)
    return nlp


@pytest.fixture(scope="module")
def findings():
    return joint()


def tag(nlp, marked):
    """Run the pipeline with a tagger that is sure of {this}, and gives [this] a chance."""
    text = re.sub(r"[{}\[\]]", "", marked)
    doc = nlp.get_pipe("distant_ruler")(nlp.make_doc(text))
    logits = numpy.tile(numpy.float32([8, 0, 3]), (len(doc), 1))
    for number, match in enumerate(re.finditer(r"\{.*?\}|\[.*?\]", marked)):
        span = doc.char_span(match.start() - 2 * number, match.end() - 2 * number - 2)
        logits[span.start : span.end, 0] = -4 if match[0][0] == "{" else 0.5
    nlp.get_pipe("pu_ner").set_annotations([doc], logits)
    return nlp.get_pipe("term_linker")(doc)


def mentions(spans):
    return [(span.text, span.id_) for span in spans]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("She has {arterial hypertension}.", [("arterial hypertension", "hypertension")]),
        ("A {hypertension clinic}.", [("hypertension clinic", "")]),
        ("She has {diabetes}.", [("diabetes", "")]),
        ("She has {ST depression}.", [("ST depression", "")]),
        ("An [inverted dark nipple].", [("inverted dark nipple", "inverted nipple")]),
        ("An inverted dark nipple.", []),
        ("An [inverted or dark nipple].", []),
        ("An [nipple not inverted].", []),
        ("On {olanzepine tablets}.", [("olanzepine", "olanzapine")]),
        ("EARS: {cupped}", [("cupped", "cupped ear")]),
        ("NOSE: {cupped}", [("cupped", "")]),
    ],
)
def test_span_and_concept_are_decided_together(findings, marked, expected):
    doc = tag(findings, marked)
    assert mentions(doc.ents) == expected
    assert all(token.ent_iob_ for token in doc)


def test_a_hit_that_a_longer_name_takes_over_becomes_an_overlapping_mention(findings):
    doc = tag(findings, "A {fingre clinodactyly}.")
    assert mentions(doc.ents) == [("fingre clinodactyly", "finger clinodactyly")]
    [hit] = doc.spans["overlapping"]
    assert (hit.id_, hit._.concept_score, hit._.pu_source) == ("clinodactyly", 1, "list")
    assert 0.5 <= doc.ents[0]._.concept_score < 1


@pytest.mark.parametrize(
    ("marked", "overlapping"),
    [("{arterial hypertension}", []), ("{hypertension clinic}", [("hypertension",) * 2])],
)
def test_an_extended_hit_is_counted_once(findings, marked, overlapping):
    assert mentions(tag(findings, marked).spans.get("overlapping", [])) == overlapping


PARTS = ["left", "right", "upper", "lower", "inner", "outer"]
ORGANS = ["lung", "kidney", "eyelid", "ovary", "tonsil", "femur"]
CLOSED = [f"{part} {organ}" for part in PARTS for organ in ORGANS]


@pytest.mark.parametrize(("unique", "labels"), [(8, ["X"]), (10, [])])
def test_a_terminology_is_complete_if_under_a_fifth_of_its_hits_have_a_word_of_their_own(
    unique, labels
):
    names = CLOSED + [f"zorb{letter * 3}ine" for letter in "bcdfghklmn"[:unique]]
    assert joint(names).get_pipe("term_linker").complete_labels == labels


def test_beside_a_complete_terminology_the_model_adds_only_what_gets_an_id(tmp_path):
    nlp, marked = joint(CLOSED), "The {left kidnye} has a {neuron} and a right lung."
    nlp.to_disk(tmp_path)
    doc = tag(spacy.load(tmp_path), marked)
    assert mentions(doc.ents) == [("left kidnye", "left kidney"), ("right lung", "right lung")]
    assert mentions(doc.spans["unlinked"]) == [("neuron", "")]
    assert {term.term for term in find_new_terms([doc])} == {"left kidnye", "neuron"}
    assert mentions(tag(nlp, "A {damaged left lung}.").ents) == [("left lung", "left lung")]
    nlp.get_pipe("pu_ner").threshold = 0.4
    assert ("neuron", "") in mentions(tag(nlp, marked).ents)
    nlp.get_pipe("pu_ner").threshold = 0.5
    nlp.get_pipe("term_linker").fit([". ".join(CLOSED)], open_labels=["X"])
    assert ("neuron", "") in mentions(tag(nlp, marked).ents)


def test_a_long_document_asks_more_of_a_concept_that_its_hits_never_name(findings):
    filler, marked = "Nothing happened. " * 3000, "An [inverted dark nipple]."
    assert not tag(findings, filler + marked).ents
    assert len(tag(findings, f"{filler} An inverted nipple. {marked}").ents) == 2


@pytest.mark.parametrize(
    ("names", "marked", "expected"),
    [
        (FINDINGS, "She has {tophaceous gout}.", [("tophaceous gout", "")]),
        (FINDINGS, "On {gout olanzepine}.", [("gout", ""), ("olanzepine", "olanzapine")]),
        (CLOSED, "She has {tophaceous gout}.", [("gout", "")]),
        (CLOSED, "A {left femur gout}.", [("left femur", "left femur"), ("gout", "")]),
    ],
)
def test_a_hit_without_an_id_stays_unless_its_extension_does(names, marked, expected):
    nlp = joint(names)
    nlp.get_pipe("distant_ruler").add_patterns([{"label": "X", "pattern": "gout"}])
    doc = tag(nlp, marked)
    assert mentions(doc.ents) == expected
    assert not doc.spans.get("overlapping")


def test_a_raised_threshold_of_the_tagger_filters_what_the_linker_adds():
    nlp, marked = joint(threshold=0.6), "An [inverted dark nipple], and {olanzepine}."
    assert mentions(tag(nlp, marked).ents) == [("olanzepine", "olanzapine")]


def test_a_doc_holds_no_arrays_and_links_alike_after_saving(findings):
    doc = tag(findings, "An [inverted dark nipple], {diabetes} and {arterial hypertension}.")
    assert not any(isinstance(value, numpy.ndarray) for value in doc.user_data.values())
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    [copy] = DocBin().from_bytes(data).get_docs(findings.vocab)
    assert mentions(findings.get_pipe("term_linker")(copy).ents)[1:] == mentions(doc.ents)[1:]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Hereditary non{-polyposis cancer}.", "non-polyposis cancer"),
        ("A drug{-induced rash}.", "induced rash"),
        ("A {cocaine-}induced rash.", "cocaine"),
    ],
)
def test_a_span_never_starts_or_ends_on_a_hyphen(findings, marked, expected):
    assert [entity.text for entity in tag(findings, marked).ents] == [expected]


def test_initialize_fits_as_fit_does_and_saving_keeps_the_fit(findings, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler").add_patterns(patterns(named(FINDINGS)))
    linker, doc = nlp.add_pipe("term_linker"), nlp.make_doc(". ".join(FINDINGS))
    unfitted = linker.to_bytes()
    linker.initialize(lambda: [Example(doc, doc)] * 2, nlp=nlp)
    assert linker.to_bytes() == findings.get_pipe("term_linker").to_bytes() != unfitted
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe("term_linker").to_bytes() == linker.to_bytes()


@pytest.mark.parametrize("component", ["distant_ruler", "term_linker"])
def test_the_graph_gives_ancestors_and_settles_a_shared_name(component, write, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe(component).add_terms(f"X={write('t.obo', OBO)}", skip_branches=["T:5"])
    if component != "term_linker":
        nlp.add_pipe("term_linker")
    nlp.to_disk(tmp_path / "saved")
    text = "{reed marsh fevre}. {heron poxinn}."
    narrow, left_out = link(nlp := spacy.load(tmp_path / "saved"), text, "X")
    assert (narrow.id_, narrow._.concept_ancestors) == ("T:3", ["T:2", "T:1"])
    assert (left_out.id_, left_out._.concept_ancestors) == ("", [])
    [shared] = link(nlp, "{ague}", "X")
    assert (shared.id_, shared._.concept_xrefs) == ("T:2", ["ICD:A01"])


def test_worker_processes_add_the_same_mentions(findings):
    # The untrained tagger gives every word its prior, and so tags nothing itself.
    texts = ["She has pulmonary arterial hypertensoin.", "Nothing."]
    found = [mentions(doc.ents) for doc in findings.pipe(texts, n_process=2, batch_size=1)]
    assert found == [[("pulmonary arterial hypertensoin", FINDINGS[1])], []]


def test_a_listed_name_that_a_model_finds_after_non_gets_no_id():
    nlp = spacy.blank("en")
    nlp.add_pipe("term_linker").add_patterns([{"label": "DISEASE", "pattern": "fever", "id": "F"}])
    assert ids(link(nlp, "It was a non-{fever}, and then a {fever}.")) == ["", "F"]
