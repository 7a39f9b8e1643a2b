import json
import pickle
import re

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.pipeline.docs import text_of


def pipeline(*terms, **config):
    nlp = spacy.blank("en")
    patterns = [dict(zip(("pattern", "label", "id"), term, strict=False)) for term in terms]
    nlp.add_pipe("distant_ruler", config=config).add_patterns(patterns)
    return nlp


def found(doc):
    return [(e.start_char, e.end_char, e.label_) for e in doc.ents]


def test_unmatched_tokens_stay_missing_through_a_docbin():
    nlp = pipeline(("zorbamycin", "DRUG", "D1"))
    data = DocBin(docs=[nlp("Take zorbamycin or quellazine.")]).to_bytes()
    [doc] = DocBin().from_bytes(data).get_docs(nlp.vocab)
    assert [token.ent_iob_ for token in doc] == ["", "B", "", "", ""]
    assert doc.ents[0].id_ == doc.ents[0].kb_id_ == "D1"


def test_smart_case():
    nlp = pipeline(("WAS", "GENE"), ("zorbamycin", "DRUG"))
    assert found(nlp("WAS was low after Zorbamycin.")) == [(0, 3, "GENE"), (18, 28, "DRUG")]


def test_a_hit_inside_a_token_splits_it_and_disturbs_nothing_else():
    nlp = pipeline(("factor Q", "X"))
    nlp.add_pipe("sentencizer", first=True)
    doc = nlp.make_doc("Serum lacked factor Q. Levels fell. Rome rose.")
    doc.set_ents([doc.char_span(36, 40, "LOC")], default="missing")
    doc.spans["mine"] = [doc.char_span(23, 29, "Y")]
    doc = nlp(doc)
    assert found(doc) == [(13, 21, "X"), (36, 40, "LOC")]
    assert doc.spans["distant_ruler"].attrs == {"split": 1}
    assert [span.text for span in doc.spans["mine"]] == ["Levels"]
    assert [s.text for s in doc.sents] == ["Serum lacked factor Q. Levels fell.", "Rome rose."]


def test_given_tokens_are_never_split():
    nlp = pipeline(("factor Q", "X"), ("factor", "Y"))
    doc = nlp(Doc(nlp.vocab, words=["factor", "Q."]))
    assert (len(doc), found(doc)) == (2, [(0, 6, "Y")])
    assert doc.spans["distant_ruler"].attrs == {"skipped": 1}


@pytest.mark.parametrize("labels", [("DRUG", "CITY"), ("CITY", "DRUG")])
def test_ambiguous_terms_are_reported_and_do_not_train(labels):
    with pytest.warns(InputWarning, match=r"Velmora \(CITY/DRUG\)"):
        nlp = pipeline(*(("Velmora", label) for label in labels))
    doc = nlp("Velmora is here")
    assert [span.label_ for span in doc.spans["distant_ruler"]] == ["CITY", "DRUG"]
    assert not doc.has_annotation("ENT_IOB")


@pytest.mark.parametrize(("overwrite", "expected"), [(False, (0, 8, "LOC")), (True, (0, 3, "X"))])
def test_overwriting_leaves_no_stub(overwrite, expected):
    nlp = pipeline(("New", "X"), overwrite_ents=overwrite)
    doc = nlp.make_doc("New York wins")
    doc.ents = [Span(doc, 0, 2, "LOC")]
    assert found(nlp(doc)) == [expected]


def test_patterns_can_be_added_later_and_removed():
    nlp = pipeline(("one", "A", "1"))
    ruler = nlp.get_pipe("distant_ruler")
    assert len(nlp("one two").ents) == 1
    ruler.add_patterns([{"label": "B", "pattern": "two"}])
    assert (len(ruler), ruler.labels, ruler.ent_ids) == (2, ("A", "B"), ("1",))
    ruler.remove("1")
    nlp.initialize()
    assert found(nlp("one two")) == [(4, 7, "B")]


def test_saving(tmp_path):
    nlp = pipeline(("Reed Rash", "X", "7"), case="fold", plurals=True)
    nlp.to_disk(tmp_path)
    copies = [spacy.load(tmp_path), pipeline().from_bytes(nlp.to_bytes())]
    for copy in [*copies, pickle.loads(pickle.dumps(nlp))]:
        assert [(e.text, e.id_) for e in copy("two reed rashes").ents] == [("reed rashes", "7")]


def test_entity_ruler_reads_our_patterns(tmp_path):
    pipeline(("Rome", "LOC")).get_pipe("distant_ruler").to_disk(tmp_path / "p.jsonl")
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").from_disk(tmp_path / "p.jsonl")
    assert found(nlp("Rome")) == [(0, 4, "LOC")]


def test_a_newer_format_is_refused():
    ruler = pipeline().get_pipe("distant_ruler")
    with pytest.raises(InputError, match="Upgrade"):
        ruler.from_bytes(ruler.to_bytes().replace(b'"format_version":', b'"format_version":9'))


def test_the_quick_text_equals_the_docs_own():
    nlp = spacy.blank("en")
    for text in ("", "a", "a a  a\na", "NOUN ORTH IS_ALPHA 🧪🧪 a, a ,", "ORTH"):
        assert text_of(nlp(text)) == text


def test_splitting_keeps_a_parse():
    nlp = pipeline(("Q", "X"))
    words, heads, deps = ["Rats", "Q.", "ran", "Yes"], [2, 2, 2, 3], ["a", "b", "ROOT", "ROOT"]
    doc = Doc(nlp.vocab, words, [True] * 4, heads=heads, deps=deps, tags=list("NNVU"))
    doc.cats, doc.user_data["note"] = {"A": 1.0}, 7
    assert nlp(doc) is doc
    assert [(t.text, t.head.text, t.tag_) for t in doc] == [
        *(("Rats", "ran", "N"), ("Q", "ran", "N"), (".", "Q", "N")),
        *(("ran", "ran", "V"), ("Yes", "Yes", "U")),
    ]
    assert [sentence.text for sentence in doc.sents] == ["Rats Q. ran", "Yes"]
    assert (doc.cats, doc.user_data["note"]) == ({"A": 1.0}, 7)


def test_a_long_doc_is_split_like_a_short_one_without_the_quadratic_retokenizer():
    class Plain(Doc):
        def retokenize(self):
            raise AssertionError("The retokenizer takes quadratic time.")

    nlp, text = pipeline(("factor Q", "X")), "It didn't lack factor Q. Yes "
    short, tokens = nlp(text), nlp.make_doc(text * 1500)
    doc = Plain(nlp.vocab, [t.text for t in tokens], [bool(t.whitespace_) for t in tokens])
    doc.from_array(["NORM"], tokens.to_array(["NORM"]))
    doc.user_data["note"], doc.spans["mine"] = 7, [doc[-1:]]
    [(doc, context)] = nlp.pipe([(doc, "context")], as_tuples=True)
    names = ["ORTH", "SPACY", "NORM", "ENT_IOB", "ENT_TYPE"]
    assert doc.to_array(names).tolist() == short.to_array(names).tolist() * 1500
    assert (context, doc.user_data["note"], doc.spans["mine"][0].text) == ("context", 7, "Yes")


@pytest.mark.parametrize("is_parsed", [True, False])
def test_a_long_doc_keeps_its_annotation_as_the_retokenizer_would(monkeypatch, is_parsed):
    nlp = pipeline(("factor Q", "X"))
    structure = {"heads": [1, 1, 3, 1, 4], "deps": ["nsubj", "ROOT", "compound", "obj", "ROOT"]}
    annotation = {"tags": list("ABCDE"), "ents": ["B-Y", "O", "", "", "O"]}
    annotation |= structure if is_parsed else {"sent_starts": [True, False, False, False, True]}
    names = ["ORTH", "SPACY", "TAG", "HEAD", "DEP", "SENT_START", "ENT_IOB", "ENT_TYPE"]
    found = []
    for limit in (10**6, 0):
        monkeypatch.setattr("spacy_pu.pipeline.docs._MAX_MOVED_TOKENS", limit)
        doc = Doc(nlp.vocab, ["It", "lacks", "factor", "Q.", "Yes"], [True] * 5, **annotation)
        found.append(nlp(doc).to_array(names).tolist())
    assert len(found[0]) == 6 and found[0] == found[1]


SENTENCE_CASE = [
    "Microcephaly",
    "Short stature",
    "Seizure",
    "Hearing loss, severe",
    "WAS",
    "1",
    "WAS",
]
TEXTS = [
    "She had microcephaly, seizures and short-stature.",
    "In 1 case there was severe hearing loss (SHL). SHL is not WAS.",
    "A seizure followed.",
]


def labelled(texts, terms, write):
    corpus = write("corpus.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))
    spacy_pu.label(corpus, terms, output := corpus.with_name("out.jsonl"), overwrite=True)
    rows = map(json.loads, output.read_text(encoding="utf-8").splitlines())
    return [[(s["text"], s["label"], s.get("id", "")) for s in row["spans"]] for row in rows]


def added(terms):
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler").add_terms(terms)
    nlp.add_pipe("term_linker")
    return nlp


def tagged(docs):
    return [[(e.text, e.label_, e.id_) for e in doc.ents] for doc in docs]


@pytest.mark.filterwarnings("ignore:.*distrusted")
@pytest.mark.parametrize("preparation", ["none", "initialize", "adapt", "reload"])
def test_add_pipe_finds_what_label_finds(preparation, write, tmp_path):
    rows = (f"{name};D;C{number}" for number, name in enumerate(SENTENCE_CASE))
    nlp = added(terms := write("terms.csv", "\n".join(["term;label;id", *rows])))
    if preparation == "initialize":
        nlp.initialize()
    elif preparation == "adapt":
        nlp.get_pipe("distant_ruler").adapt(TEXTS)
    elif preparation == "reload":
        nlp.to_disk(tmp_path / "saved")
        nlp = spacy.load(tmp_path / "saved")
    expected = labelled(TEXTS, terms, write)
    assert tagged(nlp.pipe(TEXTS)) == tagged(map(nlp, TEXTS)) == expected
    assert ("WAS", "D", "") in expected[1]  # two concepts share it
    assert [text for row in expected for text, _, _ in row] == [
        *("microcephaly", "seizures", "short-stature"),
        *("severe hearing loss", "SHL", "SHL", "WAS", "seizure"),
    ]


def test_until_it_is_adapted_a_ruler_takes_each_doc_as_label_would(write):
    terms = write("X.txt", "Hypotension\nMarsh Fever\nTurkey\nFrance")
    texts = ["It was hypotension.", "We ate turkey in France."]
    found = tagged(added(terms).pipe(texts))
    assert found == [labelled([text], terms, write)[0] for text in texts]
    assert found == [[("hypotension", "X", "")], [("France", "X", "")]]


@pytest.mark.parametrize("case", ["auto", "exact", "fold"])
def test_hashed_rejections_block_the_same_text(case, write, tmp_path):
    rows = ["no,Jane Doe,X", "no,WAS,X", "no,Straße 7,X", "no,5-FU,X", "no,İzmir,X"]
    nlp = pipeline(("5-fu", "X"), ("doe", "X"), case=case)
    ruler = nlp.get_pipe("distant_ruler")
    ruler.add_terms(write("marked.csv", "\n".join(["decision,term,label", *rows])))
    text = "Jane  Doe, jane doe, Jane; WAS was; Straße 7; 5 - FU 5-fu; İzmir"
    before = nlp(text)
    ruler.hash_rejections()
    ruler.hash_rejections()
    nlp.to_disk(tmp_path / "saved")
    stored = (tmp_path / "saved" / "distant_ruler" / "cfg").read_text(encoding="utf-8")
    assert not re.search("Jane|WAS|Stra|FU|zmir", stored + ruler.to_bytes().decode())
    expected = ["Jane  Doe", "WAS", "Straße 7", "5 - FU", "İzmir"]
    expected += {"auto": ["jane doe"], "exact": [], "fold": ["jane doe", "was", "5-fu"]}[case]
    for doc in (before, spacy.load(tmp_path / "saved")(text)):
        assert sorted(span.text for span in doc.spans["incorrect_spans"]) == sorted(expected)
        assert found(doc) == found(before)
