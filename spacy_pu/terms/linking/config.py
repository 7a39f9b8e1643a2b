"""The linker's constants. A saved index holds what was learned with them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkerConfig:
    """Every number that affects a link, apart from the score's weights."""

    bar: float = 0.5  # the least score that gives an id, unless the user sets another
    max_score: float = 0.99  # 1 is kept for a listed name
    max_candidates: int = 5
    max_listed_candidates: int = 20  # concepts that list the name itself
    # Learning from synonyms
    max_name_words: int = 12  # a longer name is found only as it is listed
    max_learned_concepts: int = 60_000
    max_synonyms: int = 24  # of one concept, since all their pairs are compared
    max_replaced_words: int = 2
    max_substitutes: int = 10
    max_analogies: int = 24  # pairs of words that are looked at to judge two endings
    # What a word may stand for
    min_strength: float = 0.12
    min_lone_strength: float = 0.31  # of a family, for a mention of one word
    min_stem: int = 3
    max_ending: int = 6
    max_word_letters: int = 60
    min_typo_letters: int = 5
    typo_strength: float = 0.9
    compound_strength: float = 0.8
    lookalike_strength: float = 0.05
    # Alignment
    min_coverage: float = 0.55  # of a name, for it to be aligned
    max_retrieved: int = 20
    max_evidence: float = 2.0  # about three rare words
    cut_risk: float = 1.5  # as unexplained words, for a mention that ends on a modifier
    function_zipf: float = 5.5  # of a word too common to be what is modified
    max_gap: int = 2  # words inside a mention that its name lacks
    kept_weight: float = 0.1  # of a concept that has a word in all its names, against omitting it
    max_missing_cost: float = 1.0  # beyond this, a text is broader than the name
    max_mark_letters: int = 3
    max_mention_words: int = 30
    max_heading_words: int = 4
    min_heading_strength: float = 0.3
    min_probability: float = 0.005  # the tagger's, for a word to be looked at
    likely_probability: float = 0.1  # below this, a name must be covered nearly whole
    min_unlikely_coverage: float = 0.9
    max_stretch: int = 12  # words that are searched at once
    margin: int = 4  # words on each side of those
    # Terms of the score that held-out names cannot teach.
    unexplained_discount: float = 0.3  # a text's extra words matter less than a name's
    tagger_weight: float = 0.4  # of the log of the tagger's probability
    mentioned_bonus: float = 1.5  # for a concept that the document's hits name
    usual_characters: int = 2500  # in a longer document, any other concept is less likely
    max_remote_odds: float = 0.2  # of an alignment unlike those that were fitted on
    offset: float = -0.5  # real mentions are right less often than held-out names
    search_offset: float = -0.25  # and words that the linker picks out itself less often still
    # Fitting
    prior_strength: float = 20.0  # the precision of the normal prior on each weight
    max_counted_hits: int = 12
    max_trials: int = 800
    max_trial_characters: int = 2_000_000
    # Completeness
    min_names_to_judge: int = 30
    max_novel_share: float = 0.2
    # Links that the document or the corpus settles
    settled_score: float = 0.9  # of one of the concepts that share a name
    refused_odds: float = 4.0  # of a listed name that the tagger finds where the ruler did not
    min_settling_hits: int = 5
    extension_score: float = 0.6  # of a hit's concept, for a longer entity that is not the tagger's
    symbol_score: float = 0.75
    min_common_zipf: float = 4.0
    max_symbol_zipf: float = 3.5
    max_symbol_characters: int = 8
    max_titled_symbol_characters: int = 3  # `Ca` is a symbol, and `Cats` is a word


CONFIG = LinkerConfig()
