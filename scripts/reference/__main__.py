"""Write the files that are generated from declarations. With --check, only list the stale ones."""

import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parents[2]
# The keywords come first, since the package that the others describe imports them.
FILES = {
    "keywords": "pushopt/settings/keywords.py",
    "commands": "docs/commands.md",
    "calls": "docs/python.md",
    "instructions": "docs/instructions.md",
}

for module, name in FILES.items():
    path, text = ROOT / name, import_module(module).page()
    if "--check" not in sys.argv:
        path.write_text(text, encoding="utf-8")
    elif path.read_text(encoding="utf-8") != text:
        print(name)
