import json

import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from tests import toy


def test_label_keeps_order_fields_and_text(cli, write, tmp_path):
    corpus = write("c.jsonl", '{"id": 1, "text": "🧪 Factor Q. rose"}\n{"text": "", "id": 2}')
    terms = write("t.csv", "term,label,id\nfactor Q,X,F1\nnowhere,Y,")
    result = cli("label", corpus, "--terms", terms, "-o", tmp_path / "out.jsonl")
    span = {"start": 2, "end": 10, "label": "X", "score": 1.0, "id": "F1", "text": "Factor Q"}
    span |= {"source": "list", "sentence": "🧪 Factor Q. rose", "sentence_start": 0}
    concept = {"name": "factor Q", "similarity": 1.0}
    span |= concept | {"id_score": 1.0, "candidates": [{"id": "F1", **concept}]}
    flags = ("negated", "uncertain", "historical", "hypothetical", "family")
    span |= {f"is_{flag}": False for flag in flags}
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == [
        {"text": "🧪 Factor Q. rose", "spans": [span], "overlapping": [], "id": 1},
        {"text": "", "spans": [], "overlapping": [], "id": 2},
    ]
    assert "1 hit(s) ended inside a token" in result.out
    assert "Warning: There are no hits for Y" in result.err


def test_tag_writes_a_docbin_with_scores(cli, model, write, tmp_path):
    corpus = write("c.conll", f"They\ntook\n{toy.names('DRUG')[-1]}\nday-long\n")
    assert cli("tag", model, corpus, "-o", tmp_path / "out.spacy").code == 0
    [doc] = DocBin().from_disk(tmp_path / "out.spacy").get_docs(Vocab())
    assert (len(doc), doc.ents[0].start, doc.ents[0].label_) == (4, 2, "DRUG")
    assert 0.5 <= doc.ents[0]._.pu_score < 1


def test_evaluate(cli, model, files):
    scores = json.loads(cli("evaluate", model, files.gold, "--json").out)
    assert f"{100 * scores['ents_f']:.2f}" in cli("evaluate", model, files.gold).out
    strict = json.loads(cli("evaluate", model, files.gold, "--json", "--threshold", 1).out)
    assert strict["ents_r"] < scores["ents_r"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("corpus.txt --terms unused.csv", "no hits to learn from"),
        ("corpus.txt --terms device.csv", "no hits for DEVICE"),
        ("empty.txt --terms terms.csv", "empty.txt: The corpus is empty"),
        ("absent.txt --terms terms.csv", "absent.txt: There is no such file"),
        ("corpus.txt --terms absent.csv", "absent.csv: There is no such file"),
        ("corpus.txt", "--terms or --annotations"),
        ("corpus.txt --terms terms.csv --prior DRUG=0.6 --prior CITY=0.4", "sum to 1"),
        ("corpus.txt --terms terms.csv --prior DRUG", "LABEL=SHARE"),
        ("corpus.txt --terms terms.csv --prior drug=0.1", "The labels are DRUG"),
        ("corpus.txt --terms terms.csv --encoder ./nothing/is/here", "cannot be loaded"),
        ("corpus.txt --terms terms.csv --risk best", "no risk called 'best'"),
        ("corpus.txt --terms terms.csv --gpu-id 99", "GPU 99 cannot be used"),
        ("corpus.txt --terms terms.csv -o earlier", "earlier: This folder exists"),
    ],
)
def test_train_refuses_bad_input_at_once(cli, write, tmp_path, monkeypatch, arguments, message):
    write("corpus.txt", "Take zorbamycin.")
    write("empty.txt", " \n")
    write("terms.csv", "term,label\nzorbamycin,DRUG")
    write("unused.csv", "term,label\nquellazine,DRUG")
    write("device.csv", "term,label\nzorbamycin,DRUG\nstent,DEVICE")
    write("earlier/config.cfg", "mine")
    monkeypatch.chdir(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    result = cli("train", "-o", "model", *arguments.split())
    assert result.code == 1
    assert message in result.err.splitlines()[-1]
    assert "Encoding" not in result.err
    assert sorted(tmp_path.rglob("*")) == before
