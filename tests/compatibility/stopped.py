"""A project that stopped unchecked, with typed counts. 0.2.0 wrote it as stopped_1.zip."""

import json

import spacy_pu
from tests.screening.made_up import MANY_CUES, in_prose, read_in_order, records


def write_files(folder):
    rows = in_prose(records(160, 30, cues=MANY_CUES))
    with spacy_pu.Review(folder / "stopped.review", reviewer="A", encoder=None) as review:
        review.add([rows[0] | {"abstract": ""}, *rows, *records(3, 0, seed=1)])
        review.set_seed(3)
        read_in_order(review)
        review.decide(4, "exclude", reason="Too late", note="Changed")
        counts = {
            "unretrieved": 1,
            "excluded": ["Wrong bird (n = 2)"],
            "studies": 20,
            "reports": 21,
        }
        review.configure(full_text=json.dumps(counts))
        (folder / "expected.json").write_text(json.dumps(observe(review)))


def observe(review):
    found = review.search().records
    return [
        [r.record_ids, r.is_seed, r.decision and list(vars(r.decision).values())] for r in found
    ]
