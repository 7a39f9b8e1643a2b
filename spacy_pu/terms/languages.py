"""The little grammar that matching needs before it has learned any from a terminology."""

from typing import NamedTuple


class Grammar(NamedTuple):
    """Words of one language, separated by spaces. A pair of endings is written `us/i`.

    function_words: what a name may gain or lose when its words change order.
    copulas: forms of `to be`, which a name may gain in the same way.
    relations: words that give their neighbours a role, so that nothing moves past them.
    modifiers: words that narrow a name even when they stand in brackets or after a comma.
    plurals: singular and plural endings, apart from the regular English ones.
    families: other endings of one word, the noun's first.
    adjectives: endings of words that a noun should follow.
    insertions: words of side and degree, which may stand inside a name.
    """

    function_words: str = ""
    copulas: str = ""
    relations: str = ""
    modifiers: str = ""
    plurals: str = ""
    families: str = ""
    adjectives: str = ""
    insertions: str = ""


GRAMMARS = {
    "en": Grammar(
        "of the in on",
        "is are",
        "no not without with except excluding other than versus to from by after before due",
        "left right upper lower acute chronic early late mild moderate severe male female adult "
        "open benign malignant recurrent persistent transient complete major minor",
        "us/i um/a a/ae is/es on/a ex/ices ix/ices x/ces x/ges ma/mata en/ina is/ides f/ves "
        "foot/feet tooth/teeth",
        "/al a/al e/al um/al us/al on/al is/al y/ial ex/ical ix/ical x/geal a/ar us/ar um/ar "
        "le/ular /ic e/ic y/ic ia/ic us/ic um/ic ism/ic sis/tic sia/tic sy/tic ion/ive y/ian "
        "ma/matous o/onic s/tic us/ial us/eal a/ic is/ic",
        "al ic ar ous ive ory",
        "left right bilateral very slightly mildly moderately markedly severely",
    ),
    "de": Grammar(
        "der des die das dem den im in am von vom",
        "ist sind",
        "kein keine nicht ohne mit außer durch nach bei",
        "links rechts akut akute chronisch chronische",
        "/e /en /n /s um/en",
        "e/er e/es e/em ie/isch",
    ),
    "es": Grammar(
        "de del el la los las en",
        "es son",
        "no sin con excepto por",
        "izquierdo izquierda derecho derecha agudo aguda crónico crónica",
        "/s /es z/ces",
        "ia/ico ia/ica ico/ica sis/tico sis/tica",
    ),
    "fr": Grammar(
        "de du des le la les l d",
        "est sont",
        "pas sans avec sauf par",
        "gauche droit droite aigu aiguë chronique",
        "/s /x al/aux",
        "ie/ique al/ale",
    ),
    "it": Grammar(
        "di del della dell dei delle degli il lo la le l",
        "è",
        "senza con eccetto escluso da",
        "sinistro sinistra destro destra acuto acuta cronico cronica",
        "o/i e/i a/e ca/che",
        "ia/ico ia/ica ico/ica",
    ),
    "nl": Grammar(
        "van de het in",
        "is zijn",
        "geen niet zonder met behalve door",
        "links rechts acuut acute chronisch chronische",
        "/s /en",
        "ie/isch ie/ische",
    ),
    "pt": Grammar(
        "de do da dos das em na",
        "é são",
        "não sem com exceto por",
        "esquerdo esquerda direito direita agudo aguda crônico crônica",
        "/s /es ao/oes al/ais",
        "ia/ico ia/ica ico/ica",
    ),
}
# What joins two names that share words.
CONJUNCTIONS = {
    "ca": "i o",
    "cs": "a nebo",
    "da": "og eller",
    "de": "und oder",
    "el": "και ή",
    "en": "and or nor",
    "es": "y e o u ni",
    "fi": "ja tai",
    "fr": "et ou ni",
    "hr": "i ili",
    "hu": "és vagy",
    "id": "dan atau",
    "it": "e ed o",
    "nb": "og eller",
    "nl": "en of",
    "pl": "i oraz lub",
    "pt": "e ou nem",
    "ro": "și sau",
    "ru": "и или",
    "sv": "och eller",
    "tr": "ve veya",
    "uk": "й та або",
}
# Their capitals do not tell a common noun from a proper name.
CAPITALISE_NOUNS = ("de", "lb")
# A name after one of these and a hyphen means something else. Languages borrow them freely.
NEGATING_PREFIXES = frozenset({"non", "nicht", "niet", "não"})  # these need no hyphen
PREFIXES = NEGATING_PREFIXES | {"pre", "pré", "prä", "pseudo"}
# What classifications append to a name to say that nothing is added to it.
EMPTY_TAGS = frozenset(
    {"nos", "nec", "sai", "unspecified", "not otherwise specified", "not elsewhere classified"}
    | {"nicht näher bezeichnet", "no especificado", "no especificada", "sans précision"}
)
