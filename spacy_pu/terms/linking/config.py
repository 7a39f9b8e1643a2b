"""The linker's constants. They were tuned with MeSH, on BC5CDR's training and development sets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkerConfig:
    """Every number that affects a link. A saved index holds what was fitted with them."""

    # Candidates
    max_retrieved: int = 40  # names, by their 3-grams
    cosine_ratio: float = 3  # a retrieved name's cosine is within this factor of the best
    max_candidates: int = 5  # nearest concepts
    max_listed_candidates: int = 20  # concepts that list the name itself
    # Similarity. A name's words beyond the text count most: it names something narrower.
    cosine_weight: float = 0.27
    text_weight: float = 0.2
    name_weight: float = 0.46
    preferred_weight: float = 0.07
    short_name_penalty: float = 0.12  # a name of few words is easily covered by chance
    max_similarity: float = 0.99  # 1 is kept for a listed name
    # Spelling
    min_dice: float = 0.5
    dice_power: float = 2
    other_initial_factor: float = 0.7  # a shared ending often marks only a shared class
    min_typo_letters: int = 6
    typo_similarity: float = 0.95
    min_stem_letters: int = 4
    min_stem_share: float = 0.6
    stem_power: float = 0.25
    # Substitutes, which are learned from synonyms
    max_synonyms: int = 24  # of one concept, since all their pairs are compared
    max_replaced_words: int = 2
    disjoint_weight: float = 0.5  # two phrases with nothing in common say little about their words
    max_substitutes: int = 6
    usual_smoothing: float = 0.5
    usual_power: float = 0.25
    min_frequent_swaps: int = 2
    substitute_power: float = 1 / 3
    # Undefined symbols
    symbol_similarity: float = 0.75  # of a symbol to the name that it seems to stand for
    max_symbol_characters: int = 8
    max_titled_symbol_characters: int = 3  # `Ca` is a symbol, and `Cats` is a word
    # The threshold
    default_threshold: float = 0.62
    min_trials: int = 100
    max_trials: int = 600
    threshold_percents: range = range(55, 76)
    unlisted_share: float = 0.15  # of the names that a list lacks, those whose concept it lacks too
    text_margin: float = 0.05  # a text strays further from the names than they do from each other


CONFIG = LinkerConfig()
