"""spaCy pipelines from positive examples and nothing else.

The public names are listed in `__init__.pyi`. They load on first use, so that `spacy-pu --help`
does not wait for spaCy and torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
