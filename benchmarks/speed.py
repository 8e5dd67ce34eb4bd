"""The time and peak memory of every command and public call, small and large, beside its peers."""

from pathlib import Path

import calls
import click
import commands
import engine

FILE = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["commands", "calls", "optopsh", "sample"]))
@click.option("--classes", type=FILE, help="OptoPsh's compiled classes, with its supportData.")
@click.option("--parameters", type=FILE, help="Its sample parameter file.")
@click.option("--workload", type=FILE, help="Lines of a function, a swarm size and a program.")
def main(parts, classes, parameters, workload):
    """By default: commands and calls, and with --classes a move beside OptoPsh's. The part `sample`
    times its sample run, which takes a quarter of an hour."""
    parts = parts or ["commands", "calls", *["optopsh"] * bool(classes)]
    if {"optopsh", "sample"} & {*parts} and not (classes and parameters and workload):
        raise click.UsageError("to time OptoPsh, give --classes, --parameters and --workload")
    for part in parts:
        {
            "commands": commands.table,
            "calls": calls.table,
            "optopsh": lambda: engine.moves(classes, parameters, workload),
            "sample": lambda: engine.sample(classes, parameters),
        }[part]()


main()
