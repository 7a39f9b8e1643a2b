"""The teacher's hyperparameters."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TeacherConfig:
    """Every setting of the teacher, by the module that reads it.

    A `damping` d weights each token by its word's count to the power of -d.
    """

    seed: int = 0

    # plan
    cpu_core_flops: float = 30e9
    gpu_flops: float = 2e12
    encoding_share: float = 0.45  # of the time budget, at most
    student_share: float = 0.4  # the student gains little from more
    student_cost: float = 3.2  # of training on a word, in forward passes
    min_words: int = 2_000
    max_words: int = 400_000  # their vectors are held in memory
    min_passages_per_label: int = 100
    student_words: tuple[int, int] = (25_000, 120_000)  # a small corpus is repeated up to these
    max_epochs: int = 4
    student_steps: int = 300
    batch_words: tuple[int, int] = (100, 400)

    # features. The last layer is specialised for pre-training; those below it know more of names.
    layer_depths: tuple[float, ...] = (1 / 2, 5 / 6)
    scaling_sample: int = 30_000

    # trust. On the Zipf scale, 4 is ten in a million words. Similarity is 1 for the median term.
    ordinary_zipf: float = 4.0
    known_zipf: float = 3.5
    min_similarity_if_ordinary: float = 0.4
    min_similarity: float = 0.2
    max_lead_of_another_label: float = 0.3
    min_hits_to_judge: int = 3
    min_share_in_other_number: float = 0.15
    min_share_predicted: float = 0.4
    max_hits_averaged: int = 100
    whitening_sample: int = 20_000
    annotation_margin: float = 1.0  # how far below the threshold an annotated span may score

    # priors
    min_terms: int = 8  # to hold some out
    prior_folds: int = 4
    prior_repeats: int = 2
    recall_levels: tuple[float, ...] = (0.3, 0.4, 0.5)
    covariance_damping: float = 0.4
    covariance_sample: int = 40_000
    shrinkage: float = 3.0
    max_total_prior: float = 0.9

    # linear. Without damping, a frequent unlisted name is learned as the commonest negative.
    damping: float = 0.25
    class_steps: int = 300
    class_noise: float = 1.5
    matches_per_class: int = 96
    unmatched_per_step: int = 768
    edge_steps: int = 100
    edge_noise: float = 0.5
    edge_batch_size: int = 160
    learn_rate: float = 0.01
    warmup_share: float = 0.13  # without a warm-up the bounded loss can saturate, and a class dies

    # spans. Margins are in units of the median margin.
    min_margin: float = -0.35  # of a candidate: it only bounds the work
    max_edge_logit: int = 4
    length_percentile: float = 98
    max_length: tuple[int, int] = (7, 16)
    mean_hinge: float = 0.3
    lead_hinge: float = 0.6
    span_damping: float = 0.3
    min_hits_to_fit: int = 20

    # span_labels
    label_sample: int = 10_000
    label_inverse_penalty: float = 0.01
    neighbour_weight: float = 0.5

    # labelling. Scores are log odds.
    folds: int = 3
    stem_length: int = 7
    neighbouring_kinds: float = 0.25  # tokens that only look like names, for each lowercase match
    coverage_range: tuple[float, float] = (0.02, 0.8)
    threshold_slope: float = 0.6
    threshold_intercept: float = -1.5
    threshold_range: float = 2  # how far the estimate by count may lie from that by odds
    unmatched_share: float = 0.8  # of the tokens that the priors leave unmatched, to put in spans
    ignore_margin: float = 0.7  # a span that loses by less is left out of the student's loss
    min_terms_for_recall: int = 20

    # offsets
    max_coverage: float = 0.85
