"""The exec stack and the rings, against a slow model that works on nested tuples and lists."""

from random import Random

import pytest
from helpers import random_programs

from pushopt.interpreter import execute
from pushopt.interpreter.instructions import INSTRUCTIONS

MODELLED = [name for name in INSTRUCTIONS if name.startswith("exec.") and name != "exec.iflt"]
MODELLED += ["vector.apply", "vector.zip", "vector.dup", "true", "false", "float.pop"]
MODELLED += ["integer.erc", "integer.erc", "integer.erc", "float.erc", "float.erc"]


def nested(tokens):
    lists = [[]]
    for token in tokens:
        if token == "(":
            lists.append([])
        else:
            item = tuple(lists.pop()) if token == ")" else token
            lists[-1].append(item)
    return lists[0][0]


class Model:
    """A loop in progress is a list: [whether it pushes, next index, last index, item]."""

    def __init__(self, vectors, limit):
        self.integer, self.float, self.boolean, self.vector = [], [], [], list(vectors)
        self.limit, self.pool = limit, limit * len(vectors[0])

    def run(self, item, in_body=False):
        todo = [item]
        for _ in range(self.limit):
            if not todo or (in_body and self.pool <= 0):
                return
            self.pool -= in_body
            item = todo.pop()
            if isinstance(item, tuple):
                todo += reversed(item)
            elif isinstance(item, list):
                self.begin_pass(todo, *item)
            else:
                self.atom(item, todo)

    def begin_pass(self, todo, pushes, index, last, item):
        if pushes:
            self.integer.append(index)
        if last is None:
            todo.append([False, 0, None, item])
        elif index != last:
            todo.append([pushes, index + (1 if index < last else -1), last, item])
        todo.append(item)

    def atom(self, name, todo):
        integer, count = self.integer, len(todo)
        match name.removeprefix("exec."):
            case "true" | "false":
                self.boolean.append(name == "true")
            case "float.pop":
                del self.float[-1:]
            case "vector.dup":
                self.vector += self.vector[-1:]
            case "pop":
                del todo[-1:]
            case "dup":
                todo += todo[-1:]
            case "flush":
                todo.clear()
            case "swap" if count > 1:
                todo.append(todo.pop(-2))
            case "rot" if count > 2:
                todo.append(todo.pop(-3))
            case "k" if count > 1:
                del todo[-2]
            case "=" if count > 1:
                self.boolean.append(todo.pop() == todo.pop())
            case "if" if count > 1 and self.boolean:
                del todo[-2 if self.boolean.pop() else -1]
            case "y" if count:
                self.begin_pass(todo, False, 0, None, todo.pop())
            case "do*range" if count and len(integer) > 1:
                self.begin_pass(todo, True, integer.pop(-2), integer.pop(), todo.pop())
            case "do*count" | "do*times" if count and integer and integer[-1] > 0:
                self.begin_pass(todo, name.endswith("count"), 0, integer.pop() - 1, todo.pop())
            case "vector.apply" | "vector.zip" if count and len(self.vector) > 1:
                self.map([self.vector.pop() for _ in range(1 + name.endswith("zip"))], todo.pop())
            case _ if name[-1].isdigit():
                self.float.append(float(name)) if "." in name else integer.append(int(name))

    def map(self, vectors, body):
        result = []
        for components in zip(*vectors, strict=True):
            self.float += components
            if isinstance(body, str) or self.pool <= 0:
                self.pool -= 1
            else:
                self.run(body, in_body=True)
            result.append(self.float.pop() if self.float else 0.0)
        self.vector.append(result)


@pytest.mark.parametrize("limit", [7, 40, 100])
def test_control_flow_agrees_with_the_model(limit):
    vectors = [[index, index + 0.25, index + 0.5] for index in range(10, 18)]
    for program in random_programs(1500, limit, MODELLED, points=40):
        model = Model(vectors, limit)
        model.run(nested(program.tokens))
        after = execute(program, vector=vectors, step_limit=limit)
        assert vars(after) == {name: getattr(model, name) for name in vars(after)}, str(program)


@pytest.mark.parametrize("stack", ["float", "vector"])
def test_deep_moves_agree_with_a_list_across_the_seam_of_the_ring(stack):
    rng = Random(1)
    for _ in range(30):
        items = [float(value) for value in range(rng.choice([5, 4096, 4100, 6000]))]
        given = items.copy() if stack == "float" else [[item] for item in items]
        items, words = items[-4096:], []
        for _ in range(20):
            n, name = rng.randrange(-5, 4200), rng.choice(["yank", "shove", "yankdup"])
            words.append(f"{n} {stack}.{name}")
            place = len(items) - 1 - max(0, min(n, len(items) - 1))
            if name == "shove":
                items.insert(place, items.pop())
            else:
                items = (
                    [*items, items[place]]
                    if name == "yankdup"
                    else [*items[:place], *items[place + 1 :], items[place]]
                )
            items = items[-4096:]
        found = getattr(execute(f"({' '.join(words)})", **{stack: given}), stack)
        assert found == (items if stack == "float" else [[item] for item in items])
