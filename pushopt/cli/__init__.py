"""The command line. A command parses, calls the library and prints.

Commands import the library only when they run, so that `--help` is quick.

options     flags, made from the declarations of settings
console     printing in any encoding
minimising  minimize
searching   evolve, study and qd
testing     evaluate, compare, hybrid and list
looking     show, simplify, trace, explain, plot and report
"""

import _thread
import gc
import sys
import threading

import click

from pushopt import __version__
from pushopt.cli import looking, minimising, searching, testing
from pushopt.cli.console import fit_output_to_console
from pushopt.errors import InputError


@click.group(
    commands=[*minimising.COMMANDS, *searching.COMMANDS, *testing.COMMANDS, *looking.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="pushopt")
def pushopt() -> None:
    """Evolve continuous black-box optimisers as Push programs, and put them to the test."""


def main() -> None:
    """Run a command. Whatever goes wrong that is not a bug gets one line."""
    sys.unraisablehook = _repeat_lost_interrupt
    fit_output_to_console()
    try:
        sys.exit(pushopt(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.Abort:
        _fail("interrupted", 130)
    except click.ClickException as error:
        _fail(error.format_message(), 2)
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)
    except MemoryError:
        _fail("out of memory; try a smaller swarm or fewer workers", 1)
    finally:
        gc.freeze()  # Collecting numba's many objects would only delay the exit.


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Raise again a Ctrl-C that Python dropped in a finaliser or callback, as numba has many."""
    if unraisable.exc_type is KeyboardInterrupt:
        # A moment later, since it would be dropped again if it were raised in this hook.
        threading.Timer(0.02, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)


def _fail(message: str, status: int) -> None:
    click.echo(f"pushopt: {' '.join(message.splitlines())}", err=True)
    sys.exit(status)
