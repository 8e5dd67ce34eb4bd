"""Turns the declared instructions into one compiled switch.

What all instructions have in common is generated here, once: do nothing unless every argument is
there, pop the arguments, and saturate and push the result.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pushopt.compiled.jit import inline
from pushopt.compiled.lanes import LANES, Lanes, load, store, trimmed
from pushopt.compiled.memory import Record, Row, address_of, call_at
from pushopt.interpreter import stacks
from pushopt.interpreter.control import separate
from pushopt.interpreter.history import history_of
from pushopt.interpreter.instructions import BUILT_IN, CALL_BLOCK, CALL_OUTSIDE, Instruction
from pushopt.interpreter.machine import call_blocks


class Value(NamedTuple):
    """A value in the code being generated, with its numba type."""

    code: Any
    kind: Any


@inline
def _pop_axis(machine: Record) -> int:
    return abs(stacks.pop(machine.integers) + 0) % machine.world.dim


@inline
def _top_vector(machine: Record) -> Row:
    return stacks.peek_vector(machine, 0)


@inline
def _store_result(machine: Record, vector: Row, start: int, block: Lanes) -> None:
    store(vector, start, trimmed(stacks.saturate(block), start, machine.world.dim))


@inline
def _call_outside(machine: Record, address: float) -> None:
    call_at(int(address), (address_of(machine),))  # A float holds any address below 2**53 exactly.


@inline
def _call_block(machine: Record, opcode: float) -> None:
    call_blocks(machine, int(opcode))


PUSH = {
    "boolean": stacks.push_boolean,
    "integer": stacks.push_integer,
    "float": stacks.push_float,
    "vector": stacks.push_vector,
}
# Arguments that take more than a plain pop, and the stack that each comes from.
SPECIAL_ARGUMENTS = {
    "vector": (stacks.pop_vector, "vector"),
    "(vector)": (_top_vector, "vector"),
    "axis": (_pop_axis, "integer"),
}


class Generator:
    """Writes the code of one instruction after another."""

    def __init__(self, context: Any, builder: Any, machine: Value, operand: Value | None) -> None:
        """`operand` is the literal of the point being run or, for a block, the shared record."""
        self.context, self.builder, self.machine, self.operand = context, builder, machine, operand

    def call(self, function: Callable[..., Any], *arguments: Value) -> Value:
        typing = self.context.typing_context
        callee = typing.resolve_value_type(function)
        signature = typing.resolve_function_type(callee, [value.kind for value in arguments], {})
        values = [
            self.context.cast(self.builder, *value, kind)
            for value, kind in zip(arguments, signature.args, strict=True)
        ]
        result = self.context.get_function(callee, signature)(self.builder, values)
        return Value(result, signature.return_type)

    def field(self, record: Value, name: str) -> Value:
        read = self.context.get_getattr(record.kind, name)
        code = read(self.context, self.builder, record.kind, record.code, name)
        return Value(code, record.kind.typeof(name))

    def stack(self, name: str) -> Value:
        return self.field(self.machine, "exec" if name == "exec" else name + "s")

    def pop(self, kind: str) -> Value:
        if kind in SPECIAL_ARGUMENTS:
            return self.call(SPECIAL_ARGUMENTS[kind][0], self.machine)
        return self.call(stacks.pop, self.stack(kind))

    def has(self, name: str, count: int) -> Any:
        wanted = cgutils.intp_t(count)
        if name == "exec":
            return self.call(separate, self.machine, Value(wanted, types.intp)).code
        return self.builder.icmp_signed(">=", self.call(stacks.kept, self.stack(name)).code, wanted)

    def instruction(self, declared: Instruction, done: Any) -> None:
        sources = Counter(
            SPECIAL_ARGUMENTS[kind][1] if kind in SPECIAL_ARGUMENTS else kind
            for kind in declared.needs + declared.takes
        )
        for name in sorted(sources, key=lambda name: name == "exec"):  # Exec costs most to check.
            ready = self.builder.append_basic_block("ready")
            self.builder.cbranch(self.has(name, sources[name]), ready, done)
            self.builder.position_at_end(ready)

        self.compute(declared, [self.pop(kind) for kind in reversed(declared.takes)][::-1])
        self.builder.branch(done)

    def compute(self, declared: Instruction, arguments: list[Value]) -> None:
        """Call the instruction's function, and push its result."""
        if declared.by_component:
            self.each_block(declared, arguments)
        else:
            result = self.call(declared.function, *self.supplied(declared), *arguments)
            if declared.gives:
                self.call(PUSH[declared.gives], self.machine, result)

    def supplied(self, declared: Instruction, start: Value | None = None) -> list[Value]:
        """The values of the parameters that an instruction asks for by name."""
        values: dict[str, Any] = {"machine": self.machine, "start": start}
        values["literal"] = values["shared"] = self.operand
        if "stack" in declared.asks_for:
            values["stack"] = self.stack(declared.family)
        if "history" in declared.asks_for:
            values["history"] = self.call(history_of, self.machine)
        return [values[name] for name in declared.asks_for]

    def each_block(self, declared: Instruction, arguments: list[Value]) -> None:
        result = self.call(stacks.new_vector, self.machine)
        width = self.field(self.field(self.machine, "world"), "width").code
        limits = cgutils.intp_t(0), width, cgutils.intp_t(LANES)
        with cgutils.for_range_slice(self.builder, *limits) as (index, _):
            start = Value(index, types.intp)
            blocks = [
                self.call(load, value, start) if isinstance(value.kind, types.CPointer) else value
                for value in arguments
            ]
            block = self.call(declared.function, *self.supplied(declared, start), *blocks)
            self.call(_store_result, self.machine, result, start, block)


def switch(
    includes: Callable[[Instruction], bool], calls: Mapping[int, Callable[..., None]]
) -> Any:
    """A function that performs an opcode, and returns False if it belongs to another switch.

    It has the instructions that `includes` picks, and the functions in `calls`, by their opcodes.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        machine, opcode, operand = map(Value, arguments, signature.args)
        generator = Generator(context, builder, machine, operand)
        done, end = builder.append_basic_block("done"), builder.append_basic_block("end")
        origin = builder.block
        cases = builder.switch(opcode.code, end)

        def begin_case(number: int) -> None:
            case = builder.append_basic_block("case")
            cases.add_case(number, case)
            builder.position_at_end(case)

        for declared in filter(includes, BUILT_IN.values()):
            begin_case(declared.opcode)
            generator.instruction(declared, done)
        for number, function in calls.items():
            begin_case(number)
            generator.call(function, machine, operand)
            builder.branch(done)
        builder.position_at_end(done)
        builder.branch(end)
        builder.position_at_end(end)
        performed = builder.phi(cgutils.bool_t)
        performed.add_incoming(cgutils.false_bit, origin)
        performed.add_incoming(cgutils.true_bit, done)
        return performed

    @intrinsic
    def perform(typing: Any, machine: Any, opcode: Any, operand: Any) -> Any:
        return types.boolean(machine, types.int64, operand), generate

    return perform


def switches(names: Collection[str]) -> tuple[Any, Any]:
    """A switch for those that work on data alone, in the innermost loop, and one for the rest."""
    calls = {CALL_OUTSIDE: _call_outside, CALL_BLOCK: _call_block}
    return (
        switch(lambda declared: declared.name in names and not declared.controls, {}),
        switch(lambda declared: declared.name in names and declared.controls, calls),
    )
