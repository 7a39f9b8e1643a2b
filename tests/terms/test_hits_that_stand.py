"""Which matches stand: acronyms, generic concepts, everyday words and rejections.

The lists and texts are model-written.
"""

import json
from itertools import product

import pytest
import spacy
from spacy.tokens import DocBin

import spacy_pu
from spacy_pu import InputError
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.pipeline.entities import SPECIFIC_KEY
from spacy_pu.terms.abbreviations import find_definitions

pytestmark = pytest.mark.filterwarnings("ignore:.*(distrusted|no hits)")
MADE_UP = ["".join(parts) for parts in product(["zor", "quel", "vim"], "aeiou", "bdgkm", ["ix"])]


@pytest.fixture(scope="module")
def blank():
    return spacy.blank("en")


@pytest.fixture
def make(blank):
    """A ruler with the concepts `{id: names}`, or with the terms of a file."""

    def make_ruler(terms, config=None, **options):
        ruler = blank.create_pipe("distant_ruler", config=config or {})
        if isinstance(terms, dict):
            pairs = ((key, name) for key, names in terms.items() for name in names.split("|"))
            ruler.add_patterns({"label": "D", "id": key, "pattern": name} for key, name in pairs)
        else:
            ruler.add_terms(terms, **options)
        return ruler

    return make_ruler


@pytest.fixture
def tag(blank):
    return lambda ruler, text: [f"{e.text}={e.id_}" for e in ruler(blank.make_doc(text)).ents]


def negatives(doc):
    return [(span.text, span.label_, span.id_) for span in doc.spans.get("incorrect_spans", ())]


DISEASES = {
    "1": "Sandhoff disease|SD",
    "2": "Noonan syndrome|NS",
    "3": "ataxia telangiectasia|AT|ATM1",
    "4": "third heart sound|S3",
    "5": "chronic obstructive pulmonary disease|COPD",
    "6": "dermatomyositis|DM",
    "7": "diabetes mellitus|DM",
    "8": "AF",
    "9": "deoxyribonucleic acid|DNA",
    "10": "inherited breast cancer|BRCA1",
    "11": "atopic triad",
    "12": "glutamic acid|Glu",
    "13": "influenza|flu",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The mean was 4 (SD 2), p = NS, with AT rich sites (Table S3). BRCA1 and DM.", []),
        ("Glu rose in the flu.", ["flu=13"]),
        ("COPD, AF and DNA", ["COPD=5", "AF=8", "DNA=9"]),
        ("NS is rare. Noonan syndrome is not SD.", ["NS=2", "Noonan syndrome=2"]),
        ("DM in dermatomyositis", ["DM=6", "dermatomyositis=6"]),
        ("Ataxia with telangiectases (AT) is rare.", ["AT=3"]),
        ("Sandhoff disease: the standard deviation (SD) is 2.", ["Sandhoff disease=1"]),
        ("Chronic obstructive lung disease (COPD). COPD kills.", ["COPD=5", "COPD=5"]),
        ("The cost of product delivery (COPD) rose.", []),
    ],
)
@pytest.mark.parametrize("is_adapted", [False, True])
def test_a_short_acronym_needs_its_documents_support(make, tag, text, expected, is_adapted):
    ruler = make(DISEASES)
    if is_adapted:
        assert "short acronym(s) count only" in ruler.adapt([text])[-1]
    assert tag(ruler, text) == expected


def test_an_acronym_stands_if_it_is_trusted_confirmed_famous_or_has_no_id(make, tag):
    assert tag(make(DISEASES, {"trust_hits": True}), "SD") == ["SD=1"]
    (ruler := make(DISEASES)).add_patterns([{"label": "D", "pattern": "SD", "confirmed": True}])
    assert [found[:3] for found in tag(ruler, "SD or NS")] == ["SD="]
    assert tag(make({"": "Sandhoff disease|SD"}), "SD") == ["SD="]
    assert tag(make({"1": "United Kingdom|UK", "2": "Austria|AT"}), "AT, UK") == ["UK=1"]


def test_the_corpus_chooses_and_vetoes_senses_and_only_listed_text_is_saved(make, tag):
    ruler = make(DISEASES)
    corpus = ["Diabetes mellitus (DM), Noonan syndrome (NS) and Zeddler's quirk (ZQ)."]
    corpus += ["The cost of product delivery (COPD) and the atopic triad (AT)."] * 2
    ruler.adapt(corpus)
    for one in (ruler, make({}).from_bytes(saved := ruler.to_bytes())):
        assert tag(one, "DM, NS, SD, AT or COPD") == ["DM=7", "NS=2", "AT=11"]
        assert tag(one, "DM is dermatomyositis") == ["DM=6", "dermatomyositis=6"]
    assert not any(word in saved for word in (b"Zeddler", b"ZQ", b"delivery"))
    ruler.remove("7")
    assert tag(ruler, "DM or NS") == ["NS=2"]


def test_a_refused_acronym_gets_no_id_from_the_linker(write, tmp_path):
    terms = write("t.csv", "id,term,label\n1,Noonan syndrome,D\n1,NS,D\n2,asthma,D")
    corpus = write("c.jsonl", json.dumps({"text": "In asthma, p = NS."}))
    spacy_pu.label(corpus, terms, output := tmp_path / "out.jsonl")
    assert [span["id"] for span in json.loads(output.read_bytes())["spans"]] == ["2"]


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("Most voles had reed rash (Holm et al., 1995).", []),
        ("Most had lupus nephritis (Li, 2019).", []),
        ("Most had lupus nephritis (Li).", []),
        ("Rates of chronic kidney disease (Chen, 2020) rose.", []),
        ("We surveyed urinary stones (US, 2019).", []),
        ("We excluded adults with a final diagnosis (AF, stroke).", []),
        ("Some had major incidents (MI, CHF).", []),
        ("It (I) lowers sugar and inhibits insulin (II).", []),
        ("We gave lithium (Li) and doxorubicin (Dox, 5 mg).", ["Li", "Dox"]),
        ("Both had marsh fever (MF; Holm, 2019) and reed rash (RR, n = 2).", ["MF", "RR"]),
    ],
)
def test_a_chance_bracket_defines_nothing(text, defined):
    assert list(find_definitions(text)) == defined


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Chronic obstructive pulmonary disease (COPD) is common. COPD kills.", ["COPD=1"] * 2),
        (
            "Heart failure with reduced ejection fraction (HFrEF) is common. HFrEF rose.",
            ["Heart failure=2", "HFrEF=3", "HFrEF=3"],
        ),
        ("Adults with a final diagnosis (AF, stroke). AF rose.", ["AF=4", "stroke=5", "AF=4"]),
        ("Renal failure (RF) is common.", ["RF=6"]),
    ],
)
def test_a_listed_short_form_survives_its_own_definition(make, tag, text, expected):
    names = ["COPD", "heart failure", "HFrEF", "AF", "stroke", "RF"]
    assert tag(make({str(n): name for n, name in enumerate(names, 1)}), text) == expected


@pytest.fixture
def ontology(write):
    """All > disease > 120 kinds, of which 30 are cancers, and All > finding > blood pressure."""
    rows = [("all", "All", ""), ("dis", "disease", "all"), ("neo", "malignant neoplasm", "dis")]
    rows += [("find", "finding", "all"), ("bp", "blood pressure", "find")]
    rows += [(f"c{n}", f"{name} cancer", "neo") for n, name in enumerate(MADE_UP[:30])]
    rows += [(f"d{n}", name, "dis") for n, name in enumerate(MADE_UP)]
    synonyms = {"dis": "disorder", "neo": "cancer"}
    stanzas = (
        f"[Term]\nid: X:{key}\nname: {name}\n"
        + f"is_a: X:{parent}\n" * bool(parent)
        + f'synonym: "{synonyms.get(key)}" EXACT []\n' * (key in synonyms)
        for key, name, parent in rows
    )
    return write("x.obo", "format-version: 1.2\n\n" + "\n".join(stanzas))


def test_a_generic_concept_is_a_negative_and_a_common_word_a_hit(make, blank, tag, ontology):
    text = "Diseases and a disorder, like cancer or zorabix"
    ruler = make(ontology, branches=["D=X:dis"])
    doc = ruler(blank.make_doc(text))
    assert [entity.text for entity in doc.ents] == ["cancer", "zorabix"]
    assert negatives(doc) == [(word, "D", "a generic concept") for word in ("Diseases", "disorder")]
    assert [span.text for span in doc.spans[SPECIFIC_KEY]] == ["cancer"]
    ruler.adapt([text])
    assert ruler.generic == {"X:dis"}
    assert ruler.distrusted == {"D": dict.fromkeys(["diseases", "disorder"], "a generic concept")}
    assert len(tag(make(ontology, {"trust_hits": True}, branches=["D=X:dis"]), text)) == 4
    ruler.add_patterns([{"label": "D", "pattern": "disease", "id": "X:dis", "confirmed": True}])
    assert tag(ruler, "a disease") == ["disease=X:dis"]


def test_in_a_flat_list_a_technical_synonym_shows_a_common_word_to_be_specific(make, blank):
    names = ["Neoplasms|Cancer", "Pharmaceuticals|Drugs", "Water|Waterish", "Pain|PNX", "Zorabix"]
    ruler = make({str(n): name for n, name in enumerate(names, 1)}, {"case": "fold"})
    doc = ruler(blank.make_doc("cancer, drugs, water, pain, zorabix and neoplasms"))
    assert len(doc.ents) == 6
    assert [span.text for span in doc.spans[SPECIFIC_KEY]] == ["cancer"]


def test_a_leaf_on_which_many_names_are_built_is_not_known_to_be_specific(make, blank, write):
    names = ["disease", "pain", *(f"{name} disease" for name in MADE_UP[:10])]
    table = write("t.csv", "\n".join(["term,label,parent", *(f"{name},D,All" for name in names)]))
    doc = make(table)(blank.make_doc("pain in a disease"))
    assert [span.text for span in doc.spans[SPECIFIC_KEY]] == ["pain"]


def test_a_left_out_name_explains_a_variant_but_hides_no_listed_name(make, blank, tag, write):
    rows = ["id,term,parent", "1,cyst,ill", "2,ganglion,ill", "3,cataracts,ill", "4,cataracts,body"]
    rows += ["5,cystic duct,body", "6,ganglia,body", "7,cyst wall,body"]
    ruler = make(write("t.csv", "\n".join(rows)), branches=["D=ill"])
    text = "the cystic duct, ganglia, a cyst wall, a cataract and a cystic mass"
    assert tag(ruler, text) == ["cyst=1", "cataract=3", "cystic=1"]
    ruled_out = [words for words, _, _ in negatives(ruler(blank.make_doc("the cystic duct")))]
    assert ruled_out == ["cystic", "cystic duct"]


def test_the_head_of_a_narrow_branch_is_a_hit(make, tag, ontology):
    assert tag(make(ontology, branches=["D=X:neo"]), "A disease: cancer") == ["cancer=X:neo"]


@pytest.mark.parametrize(("pattern", "lang"), [("{} syndrome", "en"), ("syndrome de {}", "xx")])
def test_in_a_flat_list_the_word_that_most_names_are_built_on_is_generic(pattern, lang):
    nlp = spacy.blank(lang)
    names = ["syndrome", "asthma", *map(pattern.format, MADE_UP)]
    nlp.add_pipe("distant_ruler").add_patterns({"label": "D", "pattern": name} for name in names)
    assert [e.text for e in nlp(f"syndrome, asthma, {names[2]}").ents] == names[1:3]


def test_a_concept_that_the_hierarchy_does_not_place_is_no_negative(blank, write):
    rows = ["id,term,parent", "D,drug,", "D1,aspirin,D", "O,organ,", "O1,liver,O", "N,olanzapine,"]
    ruler = blank.add_pipe("distant_ruler")
    ruler.add_terms(write("t.csv", "\n".join(rows)), branches=["C=D"])
    doc = blank("aspirin and olanzapine in the liver")
    assert [entity.text for entity in doc.ents] == ["aspirin"]
    assert negatives(doc) == [("liver", "C", "in a branch that is left out")]


def test_left_out_names_are_negatives_that_are_saved_and_no_gold(make, blank, ontology, tmp_path):
    ruler = make(ontology, branches=["C=X:neo", "D=X:d1"])
    ruler.to_disk(tmp_path / "saved")
    expected = [("Blood pressure", label, "in a branch that is left out") for label in "CD"]
    for one in (
        ruler,
        make({}).from_disk(tmp_path / "saved"),
        make({}).from_bytes(ruler.to_bytes()),
    ):
        assert negatives(doc := one(one(blank.make_doc("Blood pressure in cancer")))) == expected
        assert one.hierarchy.ancestors("X:c0") == ["X:neo", "X:dis", "X:all"]
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    assert [document.rejected for document in read_labelled(tmp_path / "a.spacy")] == [[]]
    (tmp_path / "saved" / "graph.json").unlink()
    with pytest.raises(InputError, match=r"graph\.json"):
        make({}).from_disk(tmp_path / "saved")
    ruler.clear()
    assert not ruler.hierarchy and not negatives(ruler(blank.make_doc("Blood pressure")))


def test_label_keeps_left_out_names_where_training_reads_them(blank, ontology, write, tmp_path):
    corpus = write("c.txt", "Blood pressure in cancer")
    spacy_pu.label(corpus, ontology, tmp_path / "out.spacy", branches=["C=X:neo"])
    [doc] = DocBin().from_disk(tmp_path / "out.spacy").get_docs(blank.vocab)
    assert negatives(doc) == [("Blood pressure", "C", "in a branch that is left out")]


def test_everyday_verbs_and_adjectives_are_distrusted_only_in_a_technical_list(make, tag):
    words = {word: word for word in ("read", "single", "blood", "oxygen")}
    filler = "The rest of this text is here to make these words no commoner than elsewhere. "
    corpus = [f"We read that a single cell of the blood has oxygen. {filler * 12}"] * 10
    technical, short = make(words | {name: name for name in MADE_UP}), make(words)
    for ruler in (technical, short):
        ruler.adapt(corpus)
    assert tag(technical, corpus[0]) == ["blood=blood", "oxygen=oxygen"]
    assert technical.distrusted["D"]["read"] == "an everyday verb or modifier"
    assert len(tag(short, corpus[0])) == 4


def test_a_branch_of_qualities_loses_its_rarer_words_too(make, tag, write):
    qualities = [
        "direct",
        "finished",
        "edited",
        "predicted",
        "natural",
        "reverse",
        "rescue",
        "score",
        "inverted",
    ]
    rows = [(name, "quality") for name in qualities] + [(name, "thing") for name in MADE_UP]
    rows += [("quality", "all"), ("thing", "all"), ("all", ""), ("genome", "thing")]
    lines = (f"{name},{name},D,{parent}" for name, parent in rows)
    ruler = make(write("t.csv", "\n".join(["id,term,label,parent", *lines])))
    text = f"It is {' or '.join(qualities)} in the genome. {'So it goes on. ' * 500}"
    ruler.adapt([text])
    assert tag(ruler, text) == ["genome=genome"]
    assert ruler.distrusted["D"]["inverted"] == "in a branch of everyday verbs and modifiers"


def test_nested_hits_obey_the_same_rules(make, blank):
    ruler = make({"2": "Sandhoff disease|SD", "3": "juvenile SD cataract"})
    ruler.add_patterns([{"label": "D", "id": "4", "pattern": "cataract"}])
    doc = ruler(blank.make_doc("A juvenile SD cataract"))
    [span] = doc.spans["overlapping"]
    assert (span.text, span.id_, span._.pu_source, span._.pu_score) == ("cataract", "4", "list", 1)
    ruler.add_patterns([{"label": "D", "pattern": "", "rejected": "cataract"}])
    assert "overlapping" not in ruler(blank.make_doc("A juvenile SD cataract")).spans


PLANTS = "id,term,label\n1,Bramble,P\n1,Brambles,P\n2,grass,P\n3,grasses,P\n4,AIDS,P\n5,Goods,P\n"
PLANTS += '6,"Rose, Dog",P\n7,grey harbour weed,P'
GARDEN = "bramble, brambles, grass, grasses, AIDS, Goods, dog-roses, grey harbor weeds"
UNWANTED = ["Bramble", "grass", "aid", "good", "dog rose", "grey-harbour weed"]


@pytest.mark.parametrize("how", ["blocked", "rejected", "hashed"])
def test_blocking_and_rejecting_cover_variants_but_no_other_name(make, tag, write, how):
    terms = write("t.csv", PLANTS)
    if how == "blocked":
        ruler = make(terms, block=write("block.txt", "\n".join(UNWANTED)))
    else:
        ruler = make(terms)
        ruler.add_patterns({"label": "P", "pattern": "", "rejected": text} for text in UNWANTED)
    ruler.adapt([f"We saw a good, {GARDEN}"])
    if how == "hashed":
        ruler.hash_rejections()
        assert b"weed" not in json.dumps(ruler.cfg).encode()
    assert tag(ruler, GARDEN) == ["grasses=3", "AIDS=4", "Goods=5"]


def test_a_rejection_covers_an_unlisted_names_variants_as_accepting_it_would(make, blank):
    text = "Sea-lavenders, sea lavender, sea lavenderish"
    accepting, rejecting = make({"1": "gorse"}), make({"1": "gorse"})
    accepting.add_patterns([{"label": "D", "pattern": "sea lavender", "confirmed": True}])
    rejecting.add_patterns([{"label": "D", "pattern": "", "rejected": "sea lavender"}])
    accepted = [(entity.text, "D", "") for entity in accepting(blank.make_doc(text)).ents]
    assert negatives(rejecting(blank.make_doc(text))) == accepted and len(accepted) == 2
