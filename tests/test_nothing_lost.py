"""spacy-pu replaces only what it wrote, never an input, and never calls a part the whole."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
import spacy

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.io.output import locked
from spacy_pu.ner import model_files, sharded
from spacy_pu.scale.journal import Journal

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


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "results/out.jsonl"])
def test_a_later_run_does_not_read_an_output_left_in_the_input_folder(write, tmp_path, name):
    folder, terms = write("d/a.txt", "a b").parent, write("X.txt", "a")
    assert spacy_pu.label(folder, terms, folder / name).documents == 1
    for output in (folder / name, tmp_path / "elsewhere.jsonl"):
        with pytest.warns(InputWarning, match=r"Skipped 1 file\(s\) that spacy-pu wrote"):
            assert spacy_pu.label(folder, terms, output, overwrite=True).documents == 1


def commands_writing(output, files, model, encoder, write):
    records = write("r.csv", "title,label_included\nHerons,1\nHeron nests,1\nVoles,0")
    partial = write("p.conll", "Herons B-BIRD\nnest O")
    return {
        "convert-terms": lambda: spacy_pu.convert_terms(files.terms, output),
        "audit": lambda: spacy_pu.audit(files.corpus, files.terms, report=output),
        "label": lambda: spacy_pu.label(files.corpus, files.terms, output),
        "teach": lambda: spacy_pu.teach(partial, output, encoder=encoder),
        "train": lambda: spacy_pu.train(files.corpus, files.terms, output, encoder=encoder),
        "tag": lambda: spacy_pu.tag(model, files.corpus, output),
        "new-terms": lambda: spacy_pu.new_terms(model, files.corpus, output),
        "export": lambda: spacy_pu.export(model, output),
        "expand": lambda: spacy_pu.expand(records, records, output, ranker="bm25"),
        "simulate": lambda: spacy_pu.simulate(records, output, seeds=1, encoder=None),
    }


OUTPUT_NAMES = {"audit": "out.html", "teach": "out.spacy", "train": "out", "export": "out"}
OUTPUT_NAMES |= dict.fromkeys(
    ["convert-terms", "label", "tag", "new-terms", "expand", "simulate"], "out.csv"
)


@pytest.mark.parametrize(("command", "name"), OUTPUT_NAMES.items())
def test_the_second_of_two_runs_with_one_output_is_refused(
    command, name, files, model, encoder, write, tmp_path
):
    run = commands_writing(tmp_path / name, files, model, encoder, write)[command]
    before = contents(tmp_path)
    with locked(tmp_path / name), pytest.raises(InputError, match=f"{name}: Another run"):
        run()
    assert contents(tmp_path) == before


def test_a_killed_run_does_not_keep_its_output_locked(files, tmp_path):
    script = "import os, spacy_pu.io.output as o\nwith o.locked('out.jsonl'): os._exit(9)"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert spacy_pu.label(files.corpus, files.terms, tmp_path / "out.jsonl").documents
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
def test_shards_and_rejected_records_are_for_their_owner_alone(write, tmp_path, monkeypatch):
    corpus, terms = write("c.jsonl", '{"text": "a"}\n{'), write("X.txt", "a")
    corpus.chmod(0o600)
    monkeypatch.setattr(Journal, "discard", lambda self: None)
    spacy_pu.label(corpus, terms, tmp_path / "out.jsonl")
    [shard] = (tmp_path / ".out.jsonl.shards").iterdir()
    for path in (shard, tmp_path / "out.jsonl.rejected.jsonl"):
        assert path.stat().st_mode & 0o777 == 0o600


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
