"""Generated records, and a reviewer who knows which are relevant."""

import csv
import io
import random
import string

TOPIC = "heron"
MANY_CUES = "marsh reed nest wader fish colony"  # enough to outweigh any chance likeness


def records(count, relevant, seed=0, cues="marsh"):
    """Records of nonsense words. The first `relevant` of them mention herons and the `cues`."""
    chance = random.Random(seed)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(400)]
    return [
        {
            "title": " ".join([TOPIC] * (n < relevant) + chance.sample(words, 7)).capitalize(),
            "abstract": " ".join([TOPIC, cues] * (n < relevant) + chance.sample(words, 25)),
            "authors": f"{chance.choice(words).capitalize()}, A.",
            "year": "2020",
            "doi": f"10.1000/{seed}.{n}",
        }
        for n in range(count)
    ]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read_in_order(review, count=None):
    """Decide from Python, by the topic word, `count` times or until the test passes."""
    while (count is None and not review.stopping().may_stop) or count:
        record = review.next()
        review.decide(record.id, "include" if TOPIC in record.reference.abstract else "exclude")
        count = count and count - 1


def read_to_the_stop(review, is_relevant=lambda reference: TOPIC in reference.text.lower()):
    """Return the records that were offered until a stop was allowed."""
    offered = []
    while not review.stopping().may_stop:
        offered.append(record := review.next(marks=False))
        review.decide(record.id, "include" if is_relevant(record.reference) else "exclude")
    return offered


def in_prose(rows):
    """Give the records a language, with function words."""
    return [
        row | {"abstract": f"In the {row['abstract']} of the one and the other"} for row in rows
    ]
