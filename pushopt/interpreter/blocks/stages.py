"""Dividing a program into stages, and the rules that end one.

Only the current stage runs in a move. When it ends, the next one runs in the same move, and the
first follows the last.
"""

import math

from pushopt.compiled.jit import inline, outline
from pushopt.compiled.lanes import blocks, broadcast, lane_sum, load, where
from pushopt.compiled.memory import Record, row
from pushopt.interpreter.blocks.proposals import leader_value, skip_rest, withdraw
from pushopt.interpreter.control import point, push_entry
from pushopt.interpreter.history import elapsed, history_of
from pushopt.interpreter.instructions import BUILT_IN, CALL_BLOCK
from pushopt.interpreter.instructions.registry import instruction
from pushopt.interpreter.machine import RECENT, SPAN
from pushopt.interpreter.stacks import flush, kept


@instruction("stage.next", formula="None")
def separator(shared: Record) -> None:
    """Separates one stage of the program from the next. Inside an inner list, it does nothing."""


SEPARATOR = BUILT_IN["stage.next"].opcode


@outline
def _find_stage(machine: Record, stage: Record) -> None:
    """Count the program's stages, and find the code of the current one."""
    routine = machine.routine
    stage.routine, stage.count = routine.first, 1
    stage.first, stage.last = routine.first + 1, routine.last
    position = routine.first + 1
    while position < routine.last:
        here = point(machine, position)
        if here.opcode == CALL_BLOCK and here.literal == SEPARATOR:
            if stage.count <= stage.number:  # In a pool, the number may be past the last stage.
                stage.first = position + 1
            elif stage.count == stage.number + 1:
                stage.last = position
            stage.count += 1
        position += here.size


@outline
def begin_stage(machine: Record, shared: Record, number: int) -> None:
    stage, history = shared.stage, history_of(machine)
    stage.number, stage.beginning, stage.ended, stage.repeat = number, True, False, 0.0
    stage.visit += 1
    stage.idle = stage.told = 0
    history.began = min(history.used, history.budget - 1)
    _find_stage(machine, stage)


@outline
def run_stage(machine: Record, shared: Record) -> None:
    """Put the current stage's code on exec."""
    stage = shared.stage
    if stage.routine != machine.routine.first:  # Another program of the pool has the move.
        _find_stage(machine, stage)
    machine.exec.depth, stage.resumed, history_of(machine).share = 0, False, 1.0
    if stage.first < stage.last:
        push_entry(machine.exec, SPAN, stage.first, stage.last)
    give_steps(machine)


@inline
def give_steps(machine: Record) -> None:
    """Let code run. The vectors are cleared, so that any which it leaves is its own proposal."""
    flush(machine.vectors)
    machine.steps = machine.routine.step_limit
    machine.body_steps = machine.steps * machine.world.dim


@outline
def follow_code(machine: Record, shared: Record) -> bool:
    """When code has run out, put on exec what is to follow it. False if the move is complete."""
    stage, history = shared.stage, history_of(machine)
    if kept(machine.vectors) and not stage.ended:
        return False
    withdraw(machine, shared)
    history.drawn = False
    if stage.ended or not stage.resumed:
        since = max(stage.repeated_from, shared.best_found)
        has_moved = history.used > history.began
        if has_moved and history.used - since < stage.repeat * (history.budget - since):
            begin_stage(machine, shared, stage.number)
        else:
            is_last = stage.number + 1 >= stage.count
            stage.round += is_last
            stage.repeated_from = history.used
            begin_stage(machine, shared, 0 if is_last else stage.number + 1)
    run_stage(machine, shared)
    return True


@outline
def note_progress(shared: Record, value: float, leads: bool) -> None:
    """Keep what the rules below need to know of a result."""
    stage = shared.stage
    if leads:
        stage.idle = 0
    if value < math.inf:
        row(stage.recent, 0)[stage.told % RECENT] = value
        stage.told += 1


@outline
def _end_if(machine: Record, shared: Record, condition: bool) -> None:
    if condition and not machine.level:
        shared.stage.ended = True
        skip_rest(machine)


@outline
def _mostly_within(machine: Record, stage: Record, gap: float) -> bool:
    """Whether half of the stage's last 16 values are at most `gap` above the leader's."""
    counts, level = broadcast(0.0), leader_value(machine) + gap
    for start in blocks(RECENT):
        counts += where(load(row(stage.recent, 0), start) <= level, 1.0, 0.0)
    return stage.told >= RECENT and lane_sum(counts) >= RECENT / 2


@instruction(
    "stage.budget",
    "float ->",
    formula="'end the stage once it has used the share {f} of the budget that was left'",
)
def limit_budget(machine: Record, history: Record, shared: Record, f: float) -> None:
    """Gives the stage the share f of the budget that was left when it began, and ends it once that
    is used. The instructions after it that plan by the budget plan by this share."""
    history.share = min(f, 1.0)
    _end_if(machine, shared, history.share < 1.0 and elapsed(history) >= 1.0)


@instruction(
    "stage.repeat",
    "float ->",
    formula="'when the stage ends, repeat it, within the share {f} of the budget that was left'",
)
def repeat(shared: Record, f: float) -> None:
    """When the stage ends, begins it again, until its repeats have used the share f of the budget
    that was left. A repeat that beats all before it starts the count afresh."""
    shared.stage.repeat = f


@instruction("stage.once", formula="'end the stage if {round > 0}'")
def end_if_repeated(machine: Record, shared: Record) -> None:
    """Ends the stage if the program has been through all its stages before."""
    _end_if(machine, shared, shared.stage.round > 0)


@instruction(
    "stage.stall",
    "float ->",
    formula="'end the stage after {10 * f * (D + 2)} points without a new leader'",
)
def end_if_stalled(machine: Record, shared: Record, f: float) -> None:
    """Ends the stage if its last 10f × (D + 2) points have given no new leader."""
    _end_if(machine, shared, shared.stage.idle > 10.0 * f * (machine.world.dim + 2))


@instruction(
    "stage.converged",
    "float ->",
    formula="'end the stage if it has made a move and {size < 10 ** (-8 * f)}'",
)
def end_if_converged(machine: Record, history: Record, shared: Record, f: float) -> None:
    """Ends the stage if it has made a move and size < 10^(−8f)."""
    _end_if(machine, shared, shared.stage.told > 0 and math.log10(history.size) < -8.0 * f)


@instruction(
    "stage.flat", "float ->", formula="'end the stage if {spread <= 10 ** (-8 * f) * gain}'"
)
def end_if_flat(machine: Record, shared: Record, f: float) -> None:
    """Ends the stage if its spread is at most 10^(−8f) × (the run's first value − its best)."""
    gap = 10.0 ** (-8.0 * f) * (shared.first_value - shared.best_value)
    _end_if(machine, shared, _mostly_within(machine, shared.stage, gap))


@instruction(
    "stage.behind", "float ->", formula="'end the stage if {lag > 0 and spread <= 0.1 * f * lag}'"
)
def end_if_behind(machine: Record, shared: Record, f: float) -> None:
    """Ends a stage that is unlikely to catch up with the run's best: if its spread is at most
    0.1f × (the leader's value − the best)."""
    lag = leader_value(machine) - shared.best_value
    _end_if(machine, shared, lag > 0.0 and _mostly_within(machine, shared.stage, 0.1 * f * lag))


@instruction("stage.rugged", "float ->", formula="'end the stage if {ruggedness > f}'")
def end_if_rugged(machine: Record, shared: Record, f: float) -> None:
    """Ends the stage if ruggedness > f."""
    _end_if(machine, shared, shared.ruggedness > f)


@instruction("stage.smooth", "float ->", formula="'end the stage if {ruggedness < f}'")
def end_if_smooth(machine: Record, shared: Record, f: float) -> None:
    """Ends the stage if ruggedness < f."""
    _end_if(machine, shared, shared.ruggedness < f)


@instruction("stage.coupled", "float ->", formula="'end the stage if {coupling > 0.01 * f}'")
def end_if_coupled(machine: Record, shared: Record, f: float) -> None:
    """Ends the stage if coupling > 0.01f."""
    _end_if(machine, shared, shared.coupling > 0.01 * f)


@instruction("stage.end", "boolean ->", formula="'end the stage if {condition}'")
def end_if_true(machine: Record, shared: Record, condition: bool) -> None:
    """Ends the stage if the boolean is true."""
    _end_if(machine, shared, condition != 0)


@instruction("float.byround", "float float -> float", formula="a * f ** round")
def by_round(shared: Record, a: float, f: float) -> float:
    """a × f^r, where r is the number of times that the program has been through all its stages."""
    return a * math.pow(f, shared.stage.round)
