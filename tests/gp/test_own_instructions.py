from pathlib import Path

from helpers import TINY, start

from pushopt import Run

PLUGIN = '''
import pushopt

@pushopt.instruction("float.mine", "float -> float")
def mine(a):
    """A multiple of a."""
    return {} * a
'''


def test_a_later_instruction_gets_literals_and_cannot_be_edited_under_a_run():
    Path("mine.py").write_text(PLUGIN.format(2.0))
    settings = TINY | {"instructions": "float.mine,float.erc", "genome": "linear", "generations": 1}
    settings |= {"population": 100, "workers": 1}
    assert start("evolve", **settings, plugin="mine.py", out="run").wait() == 0
    programs = Run("run").table("population")["program"].to_pylist()
    text = " ".join(programs)
    # Drawn independently, half of them would follow another of their kind.
    assert text.count("float.mine float.mine") < 0.15 * text.count("float.mine")
    Path("mine.py").write_text(PLUGIN.format(3.0))
    process = start("evolve", plugin="mine.py", out="run", resume=True, generations=2)
    assert "the instruction float.mine has changed" in process.communicate()[1]
