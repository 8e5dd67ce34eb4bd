"""The optimisers that come with the package. Each is a file in `pushopt/optimisers`."""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "optimisers"
SHIPPED = {path.stem: path for path in sorted(FOLDER.glob("*.json"))}
DEFAULT = "general"  # What `minimize` uses unless it is given another.
