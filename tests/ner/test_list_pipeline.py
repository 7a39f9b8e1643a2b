import pickle
import subprocess
import sys

import pytest
import spacy

import spacy_pu
from spacy_pu.ner.list_pipeline import ListPipeline
from spacy_pu.ner.sharded import SHARD_CHARACTERS

TEXT = "Don't mix e.g. IL-6 (5mg) z.B. l'été, 北京: see http://example.org/a?b=1.\n\nEnd"


@pytest.mark.parametrize("lang", ["en", "de", "fr", "xx", "zh"])
def test_it_tokenises_as_a_blank_pipeline_does(lang):
    expected = [(token.text_with_ws, token.norm_) for token in spacy.blank(lang)(TEXT)]
    full = pickle.loads(pickle.dumps(ListPipeline(lang, lexical_attributes=True)))
    assert [(token.text_with_ws, token.norm_) for token in full.tokenizer(TEXT)] == expected
    bare = ListPipeline(lang, lexical_attributes=False)
    assert [token.text_with_ws for token in bare.tokenizer(TEXT)] == [text for text, _ in expected]


def test_the_label_command_never_imports_torch(files, tmp_path):
    script = "import sys, spacy_pu.cli as c\ntry: c.main()\nfinally: print('torch' in sys.modules)"
    arguments = ["label", files.corpus, "--terms", files.terms, "-o", tmp_path / "out.jsonl"]
    printed = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    assert printed.split()[-1] == "False"
    assert '"label"' in (tmp_path / "out.jsonl").read_text()


def test_forked_workers_write_what_one_process_does(files, write, tmp_path):
    corpus = write("long.txt", (files.corpus.read_text() + "\n") * 20)
    assert corpus.stat().st_size > 2 * SHARD_CHARACTERS
    spacy_pu.label(corpus, files.terms, tmp_path / "one.jsonl")
    arguments = ["label", corpus, "--terms", files.terms, "-o", tmp_path / "two.jsonl"]
    subprocess.run([sys.executable, "-m", "spacy_pu", *arguments, "--n-process", "2"], check=True)
    assert (tmp_path / "two.jsonl").read_bytes() == (tmp_path / "one.jsonl").read_bytes()
