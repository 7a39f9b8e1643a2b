"""Save tiny files of this format, with what they give: python -m tests.compatibility.freeze"""

import json
import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import spacy_pu
from spacy_pu.ner import export, model_files
from spacy_pu.pipeline.saved import FORMAT_VERSION
from tests import toy
from tests.compatibility.observations import observe


def write_files(saved):
    texts = [text for text, _ in toy.sentences(400)]
    rows = [f"{name},{label},{name[:3]},yes" for label in toy.ENDINGS for name in toy.listed(label)]
    rows.append(f"{toy.names('DRUG')[-1]},DRUG,,no")
    Path("terms.csv").write_text("\n".join(["term,label,id,decision", *rows]))
    Path("corpus.txt").write_text("\n".join(texts))
    Path("seeds.csv").write_text("\n".join(["title", *[t for t in texts if "dose" in t][:6]]))
    Path("records.csv").write_text("\n".join(["title", *texts[-12:]]))
    last = f"Take {toy.names('DRUG')[-1]} or {toy.names('DRUG')[0]} in {toy.names('CITY')[-1]}."
    (saved / "texts.txt").write_text("\n".join([*texts[:12], last]))
    toy.save_encoder("encoder", width=96)

    spacy_pu.train("corpus.txt", "terms.csv", saved / "transformer", encoder="encoder")
    spacy_pu.export(saved / "transformer", saved / "onnx")
    small = export.read_config("distilled")
    layers = small["components"]["pu_ner"]["model"]["tok2vec"]
    layers["embed"].update(rows=[100] * 4, width=16)
    layers["encode"].update(width=16)
    small.to_disk("small.cfg")
    with patch.object(export, "CNN_CONFIG", "small.cfg"):
        spacy_pu.export(saved / "transformer", saved / "cnn", format="cnn")
    with spacy_pu.ModelReview(saved / "transformer") as review:
        review.decide_term(toy.names("CITY")[-1], "CITY", "accept", id="new")
        review.decide_term(toy.names("DRUG")[0], "DRUG", "reject")
        review.correct_sentence(sentence := review.next_sentence(), review.entities(sentence))
        for position in range(3):
            review.judge(position, review.entities(review.sample[position]))
        review.undo("check")
        nlp = review.nlp
    with spacy_pu.Review(saved / "project.review", reviewer="A", encoder=None) as project:
        project.add("records.csv")
        project.add_seeds("seeds.csv")
        for choice in ("include", "exclude", "maybe", "include"):
            project.decide(project.next().id, choice, reason="A reason", note="A note")
        project.undo()
    expander = nlp.add_pipe("doc_expander", config={"encoder": "encoder"})
    expander.fit([text for text in texts if "dose" in text][:6], texts[-60:])
    nlp.to_disk(saved / "transformer")
    for name in ("REPORT", "REPORT_DATA", "NEW_TERMS", "SAMPLE", "MANIFEST"):
        (saved / "transformer" / getattr(model_files, name)).unlink()
    for name in ("labelled.spacy", "labelled.jsonl"):
        spacy_pu.label(saved / "texts.txt", "terms.csv", saved / name)
    spacy_pu.convert_terms("terms.csv", saved / "terms.xlsx")
    for name in ("ranking.csv", "ranking.ris"):
        spacy_pu.expand("seeds.csv", "records.csv", saved / name, ranker="bm25")


def main():
    stem = Path(__file__).resolve().with_name(f"format_{FORMAT_VERSION}")
    if stem.with_suffix(".zip").exists():
        raise SystemExit(f"Format {FORMAT_VERSION} is already frozen.")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(SPACY_PU_PRECISION="float32", SPACY_PU_CACHE=folder)
        saved = Path("saved")
        saved.mkdir()
        write_files(saved)
        (saved / "expected.json").write_text(json.dumps(observe(saved)))
        shutil.make_archive(stem, "zip", saved)


if __name__ == "__main__":
    main()
