"""Evolve continuous black-box optimisers as Push programs, test them, and minimise with them.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that
`import pushopt` is quick.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
