"""The pipeline of label: a tokenizer, and the components that need no model."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

from spacy.tokens import Doc
from spacy.util import get_lang_class, registry
from spacy.vocab import Vocab, create_vocab  # type: ignore[attr-defined]

from spacy_pu.pipeline.distant_ruler import RULER_DEFAULTS, DistantRuler
from spacy_pu.pipeline.mention_context import CONTEXT_DEFAULTS, MentionContext
from spacy_pu.pipeline.term_linker import LINKER_DEFAULTS, TermLinker

_FACTORIES: dict[str, tuple[Any, Mapping[str, Any]]] = {
    "distant_ruler": (DistantRuler, RULER_DEFAULTS),
    "term_linker": (TermLinker, LINKER_DEFAULTS),
    "mention_context": (MentionContext, CONTEXT_DEFAULTS),
}


class ListPipeline:
    """The part of spaCy's `Language` that label uses. The components run in their usual order.

    Creating a `Language` imports every plug-in on the machine, with torch and transformers, which
    takes longer than labelling a thousand abstracts.

    lexical_attributes: whether tokens have `norm_`, `is_stop` and the like. The components use
        none, and working them out nearly doubles the time to tokenise.
    """

    def __init__(self, lang: str, *, lexical_attributes: bool) -> None:
        language = get_lang_class(lang)
        self.lang, self.Defaults = language.lang, language.Defaults
        self.vocab = create_vocab(self.lang, self.Defaults) if lexical_attributes else Vocab()
        config = {"tokenizer": language.default_config["nlp"]["tokenizer"]}
        self.tokenizer = registry.resolve(config)["tokenizer"](self)
        self.components: list[tuple[str, Any]] = []
        self._lexical_attributes = lexical_attributes

    def __getstate__(self) -> tuple[Any, ...]:
        return self.lang, self._lexical_attributes, self.components

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        ListPipeline.__init__(self, state[0], lexical_attributes=state[1])
        self.components = state[2]

    @property
    def pipe_factories(self) -> dict[str, str]:
        """The factory of each component, which is also its name."""
        return {name: name for name, _ in self.components}

    def add_pipe(self, name: str, *, config: Mapping[str, Any] = {}) -> Any:
        """Add distant_ruler, term_linker or mention_context, and return it."""
        factory, defaults = _FACTORIES[name]
        self.components.append((name, pipe := factory(self, name, **{**defaults, **config})))
        self.components.sort(key=lambda component: list(_FACTORIES).index(component[0]))
        return pipe

    def pipe(self, docs: Iterable[Doc]) -> Iterator[Doc]:
        """Run the components on each Doc."""
        for doc in docs:
            for _, component in self.components:
                doc = component(doc)
            yield doc

    def memory_zone(self) -> AbstractContextManager[Any]:
        """Forget the words of the block's Docs when it ends."""
        return self.vocab.memory_zone()
