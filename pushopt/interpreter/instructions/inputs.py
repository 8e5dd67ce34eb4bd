"""The read-only input stack. In a swarm it holds the two ends of the start box's first axis."""

from pushopt.compiled.jit import inline
from pushopt.compiled.memory import Record, row
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.stacks import pop, push_float


@inline
def _push_input(machine: Record, index: int) -> None:
    push_float(machine, row(machine.world.inputs, index)[0])


@instruction("input.inall")
def all_inputs(machine: Record) -> None:
    """Pushes every input as a float, first to last."""
    for index in range(machine.world.inputs.length):
        _push_input(machine, index)


@instruction("input.inallrev")
def all_inputs_reversed(machine: Record) -> None:
    """Pushes every input as a float, last to first."""
    for index in range(machine.world.inputs.length - 1, -1, -1):
        _push_input(machine, index)


@instruction("input.index", needs="integer")
def one_input(machine: Record) -> None:
    """Pops n and pushes input n as a float, with n clamped to the inputs there are."""
    count = machine.world.inputs.length
    if count:
        _push_input(machine, max(0, min(pop(machine.integers), count - 1)))


@instruction("input.stackdepth", "-> integer")
def input_count(machine: Record) -> int:
    """The number of inputs."""
    return machine.world.inputs.length
