"""A Ctrl-C stops a command even where Python cannot raise it."""

import subprocess
import sys

COMMAND_WITH_A_FAILING_FINALISER = """
import signal, time
from pushopt.cli import main, pushopt

signal.signal(signal.SIGINT, signal.default_int_handler)

class Doomed:
    def __del__(self):
        raise {exception}

@pushopt.command()
def work():
    Doomed()
    for _ in range({pauses}):
        time.sleep(0.01)

main()
"""


def run(exception, pauses):
    script = COMMAND_WITH_A_FAILING_FINALISER.format(exception=exception, pauses=pauses)
    return subprocess.run(
        [sys.executable, "-c", script, "work"], capture_output=True, text=True, check=False
    )


def test_an_interrupt_in_a_finaliser_stops_the_command():
    result = run("KeyboardInterrupt", pauses=1000)
    assert (result.returncode, result.stderr.strip()) == (130, "pushopt: interrupted")


def test_other_faults_in_a_finaliser_are_still_shown():
    result = run("ValueError('lost')", pauses=0)
    assert result.returncode == 0
    assert "ValueError: lost" in result.stderr
