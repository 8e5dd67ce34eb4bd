"""The compiled function that the engine calls, for a block's instruction or with news of a move."""

import math

from pushopt.compiled.jit import c_address, entry, inline, outline
from pushopt.compiled.lanes import copy
from pushopt.compiled.memory import Record, record_at, row
from pushopt.interpreter import machine as requests
from pushopt.interpreter.blocks import state
from pushopt.interpreter.blocks.axes import note_on_axis
from pushopt.interpreter.blocks.coupling import next_corner
from pushopt.interpreter.blocks.differences import note_child
from pushopt.interpreter.blocks.line import next_trial, note_trial
from pushopt.interpreter.blocks.linear_algebra import fill
from pushopt.interpreter.blocks.model import note_point
from pushopt.interpreter.blocks.noise import next_noise_probe, note_noise_probe
from pushopt.interpreter.blocks.proposals import (
    begin_task,
    is_usable,
    label_of,
    leader_value,
    withdraw,
)
from pushopt.interpreter.blocks.ruggedness import first_ruggedness
from pushopt.interpreter.blocks.slopes import next_probe, note_probe
from pushopt.interpreter.blocks.stages import (
    begin_stage,
    follow_code,
    give_steps,
    note_progress,
    run_stage,
)
from pushopt.interpreter.blocks.trust import note_model_step
from pushopt.interpreter.dispatch import switch
from pushopt.interpreter.history import history_of, learn_nothing, remember_foreign
from pushopt.interpreter.kernels import SIGNATURE
from pushopt.interpreter.machine import MACHINE, Machines
from pushopt.interpreter.stacks import flush

MOST_PASSES = 32  # In one move. It ends a move in which no stage has a point to propose.

perform_block = switch(lambda declared: declared.is_block, {})


def equip(machines: Machines) -> None:
    """Let machines run programs that have building blocks."""
    if machines.shared is None:
        machines.shared = shared = state.SharedMemory(int(machines.world["dim"][0]))
        machines.world["shared"] = shared.record.ctypes.data
        machines.world["blocks"] = c_address(serve, *SIGNATURE)


@entry
def serve(address: int, request: int) -> float:
    machine = record_at(address, MACHINE)
    return 1.0 * _answer(machine, record_at(machine.world.shared, state.SHARED), request)


@inline
def _answer(machine: Record, shared: Record, request: int) -> bool:
    """Returns whether more code has been put on exec, or a result was for a block's own point."""
    stage = shared.stage
    if request == requests.BEGIN_RUN:
        _begin_run(machine, shared)
    if shared.restarts != history_of(machine).restarts:
        _forget(machine, shared)
    if request == requests.BEGIN_MOVE:
        label_of(machine).kind, stage.passes, shared.model.fitted = state.UNLABELLED, 0, False
        return _go_on(machine, shared)
    if request == requests.END_OF_CODE:
        if shared.served or stage.passes == MOST_PASSES:
            return False
        stage.beginning, stage.passes = False, stage.passes + 1
        is_waiting = shared.holder != state.UNLABELLED
        return _go_on(machine, shared) if is_waiting else follow_code(machine, shared)
    if request == requests.RESULT:
        return _note_result(machine, shared)
    if request == requests.WITHDRAWAL:
        withdraw(machine, shared)
    else:
        perform_block(machine, request, shared)
    return False


@inline
def _begin_run(machine: Record, shared: Record) -> None:
    shared.restarts, label_of(machine).kind = -1, state.UNLABELLED
    shared.first_value = shared.coupling = math.nan
    shared.ruggedness = first_ruggedness(machine)
    shared.best_value, shared.best_found, shared.trust = math.inf, 0, 0.5
    shared.descent.spent_value, shared.descent.pairs = math.nan, 0
    shared.stage.round = shared.stage.repeated_from = 0
    copy(row(machine.world.current_points, 0), row(shared.rows, state.BEST), machine.world.width)
    begin_stage(machine, shared, 0)


@outline
def _forget(machine: Record, shared: Record) -> None:
    """After a restart, what was learnt about the old neighbourhood no longer holds."""
    shared.restarts, shared.holder = history_of(machine).restarts, state.UNLABELLED
    for kind in range(state.KINDS):
        begin_task(shared, kind)
    shared.descent.visit = shared.population.visit = -1
    shared.descent.usable = shared.descent.doubted = False
    shared.descent.least_spacing = 0.0
    shared.stage.idle = shared.stage.told = 0
    shared.lagging = False
    fill(row(shared.axes.counts, 0), 0.0, machine.world.dim)
    model = shared.model
    model.stored = model.rest = model.failures = 0
    model.fitted = model.curved = model.answered = False


@outline
def _go_on(machine: Record, shared: Record) -> bool:
    """Let the block that is waited for propose a point. If none does, run code and return True."""
    holder, stage = shared.holder, shared.stage
    flush(machine.vectors)
    shared.served = (
        (holder == state.SLOPES and next_probe(machine, shared))
        or (holder == state.LINE and next_trial(machine, shared))
        or (holder == state.NOISE and next_noise_probe(machine, shared))
        or (holder == state.COUPLING and next_corner(machine, shared))
    )
    if shared.served:
        machine.steps = 0
        return False
    shared.holder = state.UNLABELLED
    if machine.suspended:
        machine.suspended, stage.resumed = False, True
        give_steps(machine)
    else:
        run_stage(machine, shared)
    return True


@inline
def _note_result(machine: Record, shared: Record) -> bool:
    history, label, dim = history_of(machine), label_of(machine), machine.world.dim
    point, value = row(machine.world.current_points, machine.member), history.value
    kind, leads = label.kind, value < leader_value(machine)
    is_current = kind != state.UNLABELLED and label.serial == shared.tasks[kind].serial
    shared.tasks[kind].answered += is_current
    shared.stage.idle += 1
    shared.model.rest -= 1
    shared.model.answered = False
    if kind in (state.SLOPES, state.NOISE):  # A probe is too close to its base for any other use.
        if is_current and kind == state.SLOPES:
            note_probe(shared, label, value)
        elif is_current:
            note_noise_probe(shared, label, value)
        learn_nothing(machine)
        return True

    if math.isnan(shared.first_value) and is_usable(value):
        shared.first_value = value
    if value < shared.best_value:
        if shared.lagging:
            shared.best_found, shared.lagging = history.used, False
        shared.best_value = value
        copy(point, row(shared.rows, state.BEST), dim)
    elif leads and value > shared.best_value:
        shared.lagging = True
    note_progress(shared, value, leads)
    note_point(shared.model, point, value, dim)
    if kind == state.UNLABELLED:
        return False

    if is_current:
        if kind == state.LINE:
            note_trial(shared.line, label.a, value)
        elif kind == state.COUPLING:
            shared.corners[label.index] = value
        elif kind == state.AXES:
            note_on_axis(shared.axes, label, value)
        elif kind == state.MODEL:
            note_model_step(shared, label, leads)
        elif kind == state.POPULATION:
            note_child(machine, shared.population, point, value)
    if leads:
        history.misses = -1  # The user's guess has been beaten.
    remember_foreign(machine, point, value)
    return True
