"""spacy-pu replaces only what it wrote, never an input, and never calls a part the whole."""

import json
import shutil
from pathlib import Path

import openpyxl
import pytest
import spacy

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.ner import model_files, sharded

FORMAT_1 = Path(__file__).parent / "compatibility" / "format_1.zip"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", ["train", "export"])
def test_a_users_project_folder_is_never_replaced(command, cli, files, model, write, tmp_path):
    write("proj/config.cfg", "mine")
    write("proj/meta.json", "{}")
    write("proj/data/notes.txt", "a year's work")
    before = contents(tmp_path)
    source = [model] if command == "export" else [files.corpus, "--terms", files.terms]
    result = cli(command, *source, "-o", tmp_path / "proj", "--overwrite")
    assert (result.code, contents(tmp_path)) == (1, before)
    assert "spacy-pu did not write config.cfg" in result.err


@pytest.mark.parametrize("name", ["notes.txt", "pu_ner/notes.txt", model_files.NEW_TERMS])
def test_a_model_is_replaced_only_as_it_was_written(model, tmp_path, name):
    folder = shutil.copytree(model, tmp_path / "model")
    model_files.check_model_folder(folder, overwrite=True)
    (folder / name).write_text("the user's marks")
    with pytest.raises(InputError, match=f"did not write {name}"):
        model_files.check_model_folder(folder, overwrite=True)


def test_a_file_that_arrives_during_training_is_kept(tmp_path, write):
    with (
        pytest.raises(InputError, match="did not write notes.txt"),
        model_files.staged_model_folder(tmp_path / "model", overwrite=True) as draft,
    ):
        draft.mkdir()
        notes = write("model/notes.txt", "mine")
    assert contents(tmp_path) == {notes: b"mine"}


def test_an_input_is_never_the_output(write, tmp_path, model):
    corpus, terms = write("d/a.jsonl", '{"text": "a b"}'), write("X.txt", "a")
    for source in (corpus, corpus.parent):
        with pytest.raises(InputError, match="also an input"):
            spacy_pu.label(source, terms, corpus, overwrite=True)
    assert corpus.read_text() == '{"text": "a b"}'
    with pytest.raises(InputError, match="also an input"):
        spacy_pu.tag(model, corpus, model / "distant_ruler/patterns.jsonl", overwrite=True)
    with pytest.raises(InputError, match="holds an input"):
        spacy_pu.train(corpus, terms, corpus.parent, overwrite=True)


def test_a_second_run_does_not_read_the_first_ones_output(write, tmp_path):
    folder, terms = write("d/a.txt", "a b").parent, write("X.txt", "a")
    with pytest.warns(InputWarning, match="inside an input folder"):
        assert spacy_pu.label(folder, terms, folder / "out.jsonl").documents == 1
    with pytest.raises(InputError, match="also an input"):
        spacy_pu.label(folder, terms, folder / "out.jsonl", overwrite=True)


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
@pytest.mark.parametrize("is_input", [True, False])
@pytest.mark.parametrize("bad_line", ["", "\n{"])
def test_a_file_named_like_the_rejects_stays(write, tmp_path, is_input, bad_line):
    content = '{"text": "a"}' + bad_line
    users = write("x.jsonl.rejected.jsonl", content)
    corpus = users if is_input else write("c.jsonl", content)
    spacy_pu.label(corpus, write("X.txt", "a"), tmp_path / "x.jsonl")
    assert users.read_text() == content
    assert (tmp_path / "x.jsonl.rejected.2.jsonl").exists() == bool(bad_line)


@pytest.mark.parametrize("kept_share", [0, 0.5])
def test_a_damaged_shard_is_done_again(files, tmp_path, monkeypatch, kept_share):
    monkeypatch.setattr(sharded, "SHARD_CHARACTERS", 4000)
    spacy_pu.label(files.corpus, files.terms, tmp_path / "whole.jsonl")
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(sharded, "write_tagged", None)
        spacy_pu.label(files.corpus, files.terms, tmp_path / "out.jsonl")
    shard = min((tmp_path / ".out.jsonl.shards").iterdir())
    lines = shard.read_bytes().splitlines(keepends=True)
    shard.write_bytes(b"".join(lines[: int(kept_share * len(lines))]))
    spacy_pu.label(files.corpus, files.terms, tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_patterns_cut_at_a_line_end_are_noticed(model, tmp_path):
    path = shutil.copytree(model, tmp_path / "model") / "distant_ruler/patterns.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:10]))
    with pytest.raises(InputError, match=r"patterns.jsonl: .*10 of 60 terms"):
        spacy.load(tmp_path / "model")


@pytest.mark.parametrize("name", ["doc_expander/state.npz", "pu_ner/model", "pu_ner/cfg"])
def test_a_cut_file_of_a_pipeline_is_named(tmp_path, name):
    shutil.unpack_archive(FORMAT_1, tmp_path)
    path = tmp_path / "transformer" / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name}: .*cut off or damaged"):
        spacy.load(tmp_path / "transformer")


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
def test_a_long_id_passes_through_a_workbook(write, tmp_path):
    records = [{"title": "Herons", "id": 12345678901234567890}, {"title": "Voles", "id": 7}]
    collection = write("c.jsonl", "\n".join(map(json.dumps, records)))
    seeds = write("s.csv", "title\nHerons in reeds")
    spacy_pu.expand(seeds, collection, tmp_path / "out.xlsx", ranker="bm25")
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert [row[header.index("id")] for row in rows] == ["12345678901234567890", 7]
