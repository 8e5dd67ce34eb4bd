"""The read-only input stack. In a swarm it holds the two ends of the start box's first axis."""

from pushopt.compiled.jit import inline
from pushopt.compiled.memory import Record, row
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.stacks import pop, push_float


@inline
def _push_input(machine: Record, index: int) -> None:
    push_float(machine, row(machine.world.inputs, index)[0])


@instruction("input.inall", overall="-> I×float", formula="low, high")
def all_inputs(machine: Record) -> None:
    """Every input, from the first to the last. In a swarm: the lower and then the upper end of the
    start box's first axis."""
    for index in range(machine.world.inputs.length):
        _push_input(machine, index)


@instruction("input.inallrev", overall="-> I×float", formula="high, low")
def all_inputs_reversed(machine: Record) -> None:
    """Every input, from the last to the first."""
    for index in range(machine.world.inputs.length - 1, -1, -1):
        _push_input(machine, index)


@instruction(
    "input.index", needs="integer", overall="integer:n -> float", formula="high if n > 0 else low"
)
def one_input(machine: Record) -> None:
    """Input n, counting from 0. An n that is out of range gives the first or the last input. It
    does nothing if there are no inputs."""
    count = machine.world.inputs.length
    if count:
        _push_input(machine, max(0, min(pop(machine.integers), count - 1)))


@instruction("input.stackdepth", "-> integer", formula="2")
def input_count(machine: Record) -> int:
    """The number of inputs, I. In a swarm it is 2."""
    return machine.world.inputs.length
