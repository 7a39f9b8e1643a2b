"""Names as people write them. The lists and the texts are model-written."""

import pickle
import random
from itertools import product

import pytest
import spacy

from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.overlaps import resolve_overlaps
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import variant_key


def terms_of(names):
    """Concepts are separated by `;` and synonyms by `|`. The first name serves as the id."""
    concepts = [concept.split("|") for concept in names.split("; ")]
    return [Term(name, "X", its[0]) for its in concepts for name in its]


def matcher_of(names, **settings):
    defaults = {"variants": True, "plurals": None, "common_nouns": ["X"]}
    matcher = TermMatcher(**defaults | settings)
    matcher.add(terms_of(names))
    return matcher


def found(names, text, **settings):
    """The flat hits and the overlapping ones, each as `written=id`, or just as the id."""
    matcher = matcher_of(names, **settings)
    groups = resolve_overlaps(matcher.candidates(text), matcher.coordinated(text))
    shown = ([(text[start:end], terms[0].id) for start, end, terms in hits] for hits in groups)
    return ["; ".join("=".join(dict.fromkeys(pair)) for pair in hits) for hits in shown]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("Ménière disease", "Meniere disease"),
        ("Guillain-Barre syndrome", "Guillain-Barré syndrome"),
        ("Sjögren syndrome", "Sjoegren syndrome"),
        ("Sjoegren syndrome", "Sjögren's syndrome"),
        ("Crohn disease", "Crohn\u2019s disease"),
        ("Addison's disease", "Addison disease"),
        ("Addison's disease", "Addisons disease"),
        ("Graves disease", "Graves' disease"),
        ("interferon gamma", "interferon-\u03b3"),
        ("TGF-β", "TGF-beta"),
        ("NF-κB", "NF-kappaB"),
        ("TGF-β1", "TGFbeta 1"),
        ("\u00b5-opioid receptor", "\u03bc-opioid receptor"),
        ("IL-6", "IL6"),
        ("IL6", "IL 6"),
        ("factor VIII", "factor 8"),
        ("type 1 collagen", "type I collagen"),
        ("stop_codon", "stop codons"),
        ("Zorbex®", "Zorbex"),
        ("Zorbex gel", "Zorbex™ gel"),
        ("hypertension", "hyper-\ntension"),
        ("hypertension", "HYPER-\nTENSION"),
        ("cystic fibrosis", "cystic fibro-\r\nsis"),
        ("pre-eclampsia", "preeclampsia"),
        ("preeclampsia", "pre-eclampsia"),
        ("heart failure", "heart\nfailure"),
        ("microcephaly", "microcephalic"),
        ("striatum", "striatal"),
        ("neurons", "neuronal"),
        ("testis", "testes"),
        ("nucleus", "nuclei"),
        ("scarring", "scars"),
        ("nevus", "nevi"),
        ("small foot", "small feet"),
        ("Type C brachydactyly", "brachydactyly type C"),
        ("kidney abnormality", "abnormalities of the kidney"),
        ("abnormality of the kidney", "kidney abnormality"),
        ("high palate", "palate is high"),
        ("lens of eye", "lens of the eye"),
        ("interferon alpha", "alpha interferon"),
        ("diabetes mellitus (type 1)", "type 1 diabetes mellitus"),
        ("diabetes mellitus (type 1)", "diabetes mellitus type I"),
        ("reed rash (disorder)", "reed rash"),
        ("reed rash, NOS", "reed rash"),
        ("rash, reed, unspecified", "reed rash"),
        ("cyst (benign)", "benign cyst"),
        ("absence of ears", "absence of the ears"),
    ],
)
def test_variants(name, written):
    assert found(name, f"See {written} now.")[0] == f"{written}={name}"
    assert [term.text for term in matcher_of(name).closest(written)] == [name]
    if written != "heart\nfailure" and "opioid" not in name:
        assert not matcher_of(name, variants=False, plurals=False).closest(written)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Hodgkin lymphoma", "non-Hodgkin lymphoma, non Hodgkin lymphoma"),
        ("small cell lung cancer", "Non\u2011small cell lung cancer"),
        ("eclampsia", "pre-eclampsia"),
        ("polycythemia (excluding polycythemia vera)", "polycythemia vera"),
        ("lipoprotein (a)", "each lipoprotein was"),
        ("diabetes mellitus (type 1)", "diabetes mellitus type 2"),
        ("arthritis (juvenile)", "arthritis"),
        ("anemia (in pregnancy)", "anemia"),
        ("inflammatory", "anti-inflammatory"),
        ("chest pain", "chest     pain"),
        ("heart failure (left)", "heart failure"),
        ("heart failure", "heart\n\nfailure, heart\r\n \r\nfailure, heart\nFailure to attend"),
        ("chest pain", "chest\tpain; chest - pain; chest\u2014pain; chest, pain; chest. Pain"),
        ("lung cancer", "- lung\n- cancer markers\n• lung\n• cancer"),
        ("beta-blocker", "- beta\n- blocker"),
        (".NET", "a good year. NET income rose"),
        ("C#", "gate C #4"),
        ("short stature, severe", "Short stature, severe myopia"),
        ("chromosome X", "chromosome 10"),
        ("IV fluids", "4 fluids"),
        ("p53", "see p 53"),
        ("1,2-diol", "12-diol or 1-2 diol"),
        ("factor VIII", "by a factor 8.5"),
        ("Wé", "We left"),
        ("R", "JAX-RS"),
        ("caspase", "caspase3"),
        ("résumé", "we resume"),
        ("medium", "the media"),
        ("anesthetic", "anesthesia"),
        ("DNA binding", "DNA bind"),
        ("organ", "organic"),
        ("stem cell", "the cell stem."),
        ("blood vessel", "blood in vessels"),
        ("protein A", "a protein"),
        ("left to right shunt", "right to left shunt, shunt of right to left"),
        ("fever without rash", "rash without fever, rash of fever"),
        ("CD4 positive CD8 negative cell", "CD8 positive CD4 negative cell"),
        ("type 1 grade 2 tumor", "type 2 grade 1 tumor"),
        ("high palate", "palate is not high"),
        ("broad cranium", "a broad cranial suture"),
        ("kidney abnormality", "abnormality, of the kidney"),
        ("ophthalmia", "an ophthalmic solution"),
        ("prostatism", "prostatic tissue"),
        ("back pain", "the pain is back"),
        ("bird of prey", "the prey of birds"),
        ("state of emergency", "an emergency in the state"),
        ("cyst (benign)", "a malignant cyst"),
        ("hernia (recurrent)", "a first hernia"),
    ],
)
def test_no_variants(name, text):
    assert found(name, text) == ["", ""]


@pytest.mark.parametrize(
    ("names", "text", "flat"),
    [
        (
            "pneumonia",
            "pneumonia¹² and pneumonia12,13 or pneumonia3.",
            "; ".join(["pneumonia"] * 3),
        ),
        ("breast cancer", "In breast - cancer , too .", "breast - cancer=breast cancer"),
        ("COPD; IL-6; hypotonia; Ca", "COPD¹², IL-6³, hypotonia4,5, Ca²⁺", "COPD; IL-6; hypotonia"),
        ("factor; factor 8", "factor9", ""),
        ("C++; C#; .NET; Node.js", "C++/C#, .NET or Node.js.", "C++; C#; .NET; Node.js"),
        ("short stature, severe", "short stature, severe.", "short stature, severe"),
        ("Hodgkin lymphoma; lymphoma", "non-Hodgkin lymphoma", "lymphoma"),
        ("HER2", "anti-HER2", "HER2"),
        ("cocaine; seizure", "cocaine-induced seizure", "cocaine; seizure"),
        ("factor X; factor IX", "factor 10", "factor 10=factor X"),
        ("pate; pâté", "pâté, pate", "pâté; pate"),
        ("acid base; base acid", "base acids", "base acids=base acid"),
        ("stroma; stromal; stromal tumor", "stroma tumor", "stroma"),
        (
            "plegia; hemiplegia; paresis; hemiparesis; ataxia; hemiataxia; chorea",
            "hemi-chorea, drug-chorea",
            "chorea",
        ),
        ("small ear; small toe; small chin", "ears small, toe small bone", "ears small=small ear"),
    ],
)
def test_the_list_and_the_context_decide(names, text, flat):
    assert found(names, text)[0] == flat


def test_proper_names_keep_their_endings_and_their_order():
    names = "Bank of China; Italy; São Paulo"
    text = "China Bank, Italian, Italic and Sao Paulo"
    assert found(names, text, common_nouns=())[0] == "Sao Paulo=São Paulo"


def test_german_compounds_inflect_although_they_are_capitalised():
    hits, _ = found(
        "Nierenerkrankung; Berg", "Nierenerkrankungen in Bergen", lang="de", common_nouns=()
    )
    assert hits == "Nierenerkrankungen=Nierenerkrankung"


def test_exact_case_keeps_the_letters():
    text = "Meniere, striatal, interferon-\u03b3, beta-blocker"
    names = "Ménière; striatum; interferon gamma; beta blocker"
    assert found(names, text, case="exact")[0] == "beta-blocker=beta blocker"


@pytest.mark.parametrize(
    ("lang", "name", "written", "is_hit"),
    [
        ("es", "ano", "año", False),
        ("es", "año", "ano", False),
        ("es", "cáncer de pulmón", "cancer de pulmon", True),
        ("es", "hipertensión", "hipertension", True),
        ("es", "úlcera gástrica", "úlceras gástricas", True),
        ("fr", "côte", "côté", False),
        ("fr", "cancer du sein", "cancers des seins", True),
        ("vi", "bệnh tím", "bệnh tim", False),
        ("zh", "肺炎", "炎肺", False),
        ("ru", "мой", "мои", False),
    ],
)
def test_other_languages(lang, name, written, is_hit):
    assert bool(matcher_of(name, lang=lang).closest(written)) == is_hit


@pytest.mark.parametrize(
    ("lang", "name", "text", "written"),
    [
        ("en", "Hepatitis A", "Is hepatitis a risk factor?", ""),
        ("en", "Hepatitis E", "Viral hepatitis e.g. in travellers", ""),
        ("en", "A Band", "We saw a band.", ""),
        ("en", "Hepatitis A", "She had hepatitis a.", "hepatitis a"),
        ("en", "Hepatitis A", "For hepatitis a and b", "hepatitis a"),
        ("en", "Hepatitis A", "hepatitis a vaccine", "hepatitis a"),
        ("en", "Hepatitis B", "A hepatitis b vaccine", "hepatitis b"),
        ("en", "chlorophyll a", "The chlorophyll a content", "chlorophyll a"),
        ("fr", "hépatite A", "L'hépatite a été traitée.", ""),
        ("fr", "hépatite D", "Une hépatite d'origine virale", ""),
        ("es", "hepatitis A", "Contrajo hepatitis a los 20 años.", ""),
        ("es", "fumador", "Paciente no-fumador.", ""),
        ("en", "vasodilation", "NO-vasodilation", "vasodilation"),
        ("fr", "fumeur", "Patient non fumeur.", ""),
        ("de", "kleinzelliges Karzinom", "ein nicht kleinzelliges Karzinom", ""),
        ("de", "Diabetes", "Es ist nicht Diabetes.", "Diabetes"),
        ("de", "Ödem", "Ein Oedem", "Oedem"),
    ],
)
def test_the_words_around_a_name_in_several_languages(lang, name, text, written):
    assert found(name, text, lang=lang)[0].split("=")[0] == written


def test_an_elided_article_may_follow_a_conjunction():
    names = "cancer du sein; cancer de l'ovaire"
    _, others = found(names, "cancer du sein et de l'ovaire", lang="fr")
    assert others.split("=")[-1] == "cancer de l'ovaire"


@pytest.mark.parametrize(
    ("lang", "end", "is_tag"),
    [
        ("en", ", with hemorrhage", False),
        ("en", ", in remission", False),
        ("en", " (in remission)", False),
        ("en", ", juvenile", False),
        ("en", ", site unspecified", True),
        ("en", ", unclassified", True),
        ("es", ", con hemorragia", False),
        ("es", ", en remisión", False),
        ("es", ", sin especificar", True),
        ("it", ", non specificata", True),
    ],
)
def test_what_many_names_end_in_is_no_tag_if_it_says_something(lang, end, is_tag):
    names = "; ".join(name + end for name in ("gastritis", "duodenitis", "sarcoma"))
    assert found(names, "gastritis", lang=lang)[0] == f"gastritis=gastritis{end}" * is_tag


def test_endings_substitutes_and_function_words_are_learned_from_synonyms():
    stems = ["brak", "dorv", "glim", "plun", "skov"]
    synonyms = [f"{s}et|{s}isk sår|sår av {s}et|{s}isk skada|{s}et sår" for s in stems]
    names = "; ".join([*synonyms, "trumet", "vindisk skada"])
    text = "trumisk, vindisk sår, skada av vindet"
    assert found(names, text, lang="sv")[0] == (
        "trumisk=trumet; vindisk sår=vindisk skada; skada av vindet=vindisk skada"
    )
    assert found("trumet; vindisk skada", text, lang="sv")[0] == ""
    few = TermMatcher(
        variants=True,
        plurals=None,
        common_nouns=["X"],
        lang="sv",
        like=matcher_of(names, lang="sv"),
    )
    few.add(terms_of("klamet"))
    assert few.closest("klamisk") == terms_of("klamet")


def test_a_tag_is_learned_unless_it_narrows_its_names():
    bare = ["astma", "gikt", "anemi", "migrän"]
    tagged = "; ".join(f"{name}, ospecificerad" for name in bare)
    assert found(tagged, "Han har gikt.", lang="sv")[0] == "gikt=gikt, ospecificerad"
    contrasted = "; ".join(f"{name}, {kind}" for name in bare for kind in ("tidig", "kronisk"))
    assert found(contrasted, "Han har gikt.", lang="sv")[0] == ""
    for end in ("viral", "Juvenile"):
        inverted = "; ".join(f"{name}, {end}" for name in ("gout", "rash", "fever"))
        assert found(inverted, f"gout, or {end} rash")[0] == f"{end} rash=rash, {end}"


def test_a_negation_is_never_learned_as_a_function_word():
    names = [f"{name}|{name} utan feber" for name in ("astma", "gikt", "anemi", "migrän")]
    assert found("; ".join([*names, "feber hosta"]), "hosta utan feber", lang="sv") == ["", ""]


CANCERS = "breast cancer; ovarian cancer; lung cancer"


@pytest.mark.parametrize(
    ("names", "text", "flat", "overlapping"),
    [
        (CANCERS, "breast and ovarian cancer", "ovarian cancer", ["breast cancer"]),
        (CANCERS, "breast and/or skin cancers", "", ["breast cancer"]),
        (
            CANCERS,
            "lung, breast, or ovarian cancer",
            "ovarian cancer",
            ["lung cancer", "breast cancer"],
        ),
        (CANCERS, "the breast and the ovarian cancer", "ovarian cancer", []),
        (CANCERS, "breast\n\nand ovarian cancer", "ovarian cancer", []),
        (CANCERS, "non-breast and ovarian cancer", "ovarian cancer", []),
        ("short fingers; short toes", "short fingers and toes", "short fingers", ["short toes"]),
        ("short fingers; short toes", "short visits and toes", "", []),
        ("type 1; type 2; type 3", "types 1, 2 and 3", "types 1=type 1", ["type 2", "type 3"]),
        ("absent thumb", "absent left thumb", "", ["absent thumb"]),
        ("calf hypertrophy", "hypertrophy of the right calf", "", ["calf hypertrophy"]),
        ("IL-1; IL-6", "IL-1 and 6", "IL-1", ["IL-6"]),
        ("type 1 gout; type 2 gout", "type 1 and 2 gout", "", ["type 1 gout", "type 2 gout"]),
        (
            "cleft of lip; cleft of palate",
            "cleft of lip and of palate",
            "cleft of lip",
            ["cleft of palate"],
        ),
        ("T cell; B cell", "T- and B-cells", "B-cells=B cell", ["T cell"]),
        ("embryonic stem cell", "embryonic stem (ES) cells", "", ["embryonic stem cell"]),
        (
            "basal cell carcinoma; carcinoma",
            "basal cell carcinoma",
            "basal cell carcinoma",
            ["carcinoma"],
        ),
        ("gouty arthritis|arthritis", "gouty arthritis", "gouty arthritis", []),
    ],
)
def test_coordinated_and_nested_names(names, text, flat, overlapping):
    hits, others = found(names, text)
    assert hits == flat
    assert [one.split("=")[-1] for one in others.split("; ") if one] == overlapping


def test_a_nested_word_is_left_out_if_it_names_an_ancestor():
    hits = matcher_of("hernia; umbilical hernia; small umbilical hernia").candidates(
        "small umbilical hernia"
    )
    graph = Hierarchy(
        parents={"small umbilical hernia": ["umbilical hernia"], "umbilical hernia": ["hernia"]}
    )
    assert [hit.terms[0].id for hit in resolve_overlaps(hits, (), graph)[1]] == ["umbilical hernia"]


@pytest.mark.parametrize(("parents", "nested"), [({}, ["yolk"]), ({"yolk sac": ["membrane"]}, [])])
def test_a_hierarchy_rules_out_a_nested_name_that_is_no_ancestor(parents, nested):
    hits = matcher_of("yolk; yolk sac").candidates("the yolk sac")
    assert [hit.terms[0].id for hit in resolve_overlaps(hits, (), Hierarchy(parents))[1]] == nested


def test_the_key_is_shared_by_spellings_and_not_by_siblings():
    same = [
        ("Sjögren's tumours", "sjogren-tumor"),
        ("IL6", "il-6"),
        ("Fever, Marsh", "fèver, marsh"),
        ("TGF-β II", "tgf beta 2"),
    ]
    different = [
        ("type 1", "type 2"),
        ("1,2", "12"),
        ("chromosome X", "chromosome 10"),
        ("C", "C#"),
    ]
    assert all(variant_key(one) == variant_key(other) for one, other in same)
    assert all(variant_key(one) != variant_key(other) for one, other in different)


def test_a_saved_or_pickled_ruler_gives_the_same_hits(tmp_path):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("distant_ruler")
    names = terms_of("striatum; pneumonia; kidney abnormality")
    ruler.add_patterns([{"label": "X", "pattern": term.text, "id": term.id} for term in names])
    text = "A striatal abnormality of the kidney, with pneumonia¹²."
    ruler.adapt([text])
    nlp.to_disk(tmp_path)
    for one in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert [e.text for e in one(text).ents] == [
            "striatal",
            "abnormality of the kidney",
            "pneumonia",
        ]


def test_the_index_finds_what_comparing_every_stretch_with_every_term_finds():
    words = [
        "striatum",
        "striatal",
        "tumor",
        "tumours",
        "II",
        "2",
        "β",
        "beta",
        "of",
        "café",
        "cafe",
    ]
    chance, total = random.Random(0), 0
    for _ in range(40):
        names = [" ".join(chance.choices(words, k=chance.randint(1, 3))) for _ in range(12)]
        matcher, shuffled = (matcher_of("; ".join(one)) for one in (names, sorted(names)))
        units = chance.choices(words, k=16)
        for first, length in product(range(16), range(1, 6)):
            text = " ".join(units[first : first + length])
            expected, _ = matcher._closest(text, matcher.terms)
            assert matcher.closest(text) == shuffled.closest(text) == expected, (names, text)
            is_hit = (0, len(text)) in [hit[:2] for hit in matcher.candidates(text)]
            assert is_hit == bool(expected), (names, text)
            total += is_hit
    assert total > 200
