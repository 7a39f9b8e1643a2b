import pytest

from spacy_pu import InputError
from spacy_pu.formats.output import check_output_file, check_output_folder, staged


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError("disk full"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_keeps_the_earlier_output(write, tmp_path, failure, raised):
    path = write("out.jsonl", "earlier")
    with pytest.raises(raised), staged(path) as draft:
        draft.write_text("half")
        raise failure
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("out.jsonl", "earlier")
    ]


def test_a_folder_is_replaced_whole(write, tmp_path):
    write("model/old", "")
    with staged(tmp_path / "model") as draft:
        draft.mkdir()
        (draft / "new").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "new"]


def test_overwrite_never_takes_an_input_or_a_strangers_folder(write, tmp_path):
    corpus = write("data/corpus.jsonl", "")
    with pytest.raises(InputError, match="also an input"):
        check_output_file(corpus, [".jsonl"], overwrite=True, inputs=[corpus])
    with pytest.raises(InputError, match="other files"):
        check_output_folder(corpus.parent, overwrite=True, marker="config.cfg")
    write("data/config.cfg", "")
    with pytest.raises(InputError, match="holds an input"):
        check_output_folder(corpus.parent, overwrite=True, marker="config.cfg", inputs=[corpus])
