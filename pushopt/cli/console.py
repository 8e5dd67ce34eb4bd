"""Printing on a console whose encoding lacks some characters, such as cp1252 or ASCII."""

import codecs
import io
import sys
import unicodedata
from encodings import ascii as ascii_codec

PLAIN = {"−": "-", "–": "-", "×": "x", "±": "+-", "≤": "<=", "≥": ">=", "√": "sqrt", "─": "-"}
PLAIN |= {"μ": "mu", "λ": "lambda", "σ": "sigma", "α": "alpha", "ρ": "rho", "∞": "inf"}

# click takes a stream named "ascii" for a mistake, and writes UTF-8 to it. This name it respects.
_ASCII = ascii_codec.getregentry()
_ASCII.name = "pushopt_ascii"


def fit_output_to_console() -> None:
    """From now on, print a plain spelling of any character that cannot be encoded."""
    codecs.register(_find_codec)
    codecs.register_error("pushopt_plain", _plain_spelling)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding=_ASCII.name if is_ascii else None, errors="pushopt_plain")


def _find_codec(name: str) -> codecs.CodecInfo | None:
    return _ASCII if name == _ASCII.name else None


def _plain_spelling(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    unaccented = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return PLAIN.get(character) or unaccented or ascii(character)[1:-1], error.start + 1
