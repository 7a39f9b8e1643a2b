"""Scores of a ranking, from 0 to 1."""

import numpy


def ranking_scores(scores: numpy.ndarray, relevant: numpy.ndarray, depth: int) -> dict[str, float]:
    """`depth` is the cut-off. The oracle F1 picks the best one with the labels in hand."""
    hits = relevant[numpy.argsort(-scores, kind="stable")]
    found, read = hits.cumsum(), numpy.arange(1, len(hits) + 1)
    precision, recall, f1 = found / read, found / found[-1], 2 * found / (read + found[-1])
    result = {"AP": precision[hits].mean()}
    for percent in (10, 20):
        last = max(1, round(len(hits) * percent / 100)) - 1
        result |= {f"P@{percent}%": precision[last], f"R@{percent}%": recall[last]}
    # Work saved over reading in random order, at 95% recall.
    result["WSS@95"] = 0.95 - read[numpy.argmax(recall >= 0.95)] / len(hits)
    result |= {"F1": f1[depth - 1], "Oracle F1": f1.max()}
    return {name: float(value) for name, value in result.items()}


def reading_scores(finds: numpy.ndarray) -> dict[str, float]:
    """Scores of a reading order, given whether each record in it is relevant.

    The loss is the area between the recall curve and the best one, over that between the best and
    the worst.
    """
    best, worst = numpy.sort(finds)[::-1].cumsum(), numpy.sort(finds).cumsum()
    loss = (best - finds.cumsum()).sum() / (best - worst).sum()
    saved = ranking_scores(-numpy.arange(len(finds)), finds, 1)["WSS@95"]
    return {"loss": float(loss), "WSS@95": saved}
