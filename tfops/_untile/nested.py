"""Rules for the ops that hold programs: checkpoints, branches, loops and sharded calls.

Each body is rewritten as a closure over its operands, and goes back into the same construct. A
closure reads only the cores or arrays that it needs, so only those become operands.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import jax
from jax import Array, lax
from jax.core import ShapedArray
from jax.sharding import Sharding

from tfops._untile import factors, jaxprs
from tfops._untile.forms import Copies, Form, NoRule, conform, expand_along, merge, plain
from tfops._untile.jaxprs import Equation, Jaxpr, Program
from tfops._untile.values import Value

if TYPE_CHECKING:
    from tfops._untile.interpreter import Interpreter

Values: TypeAlias = Sequence[Value]


def places_arrays(eqn: Equation) -> bool:
    """Whether a `jit` says more than what to compute, so that it cannot be inlined."""
    return any(_shardings(eqn, "in") + _shardings(eqn, "out")) or _has_options(eqn)


def _shardings(eqn: Equation, side: str) -> tuple[Sharding | None, ...]:
    return tuple(x if isinstance(x, Sharding) else None for x in eqn.params[f"{side}_shardings"])


def _has_options(eqn: Equation) -> bool:
    options = ("in_layouts", "out_layouts", "compiler_options_kvs")
    return any(any(eqn.params[key]) for key in options)


def _worth_keeping(form: Form | None) -> Form | None:
    """`form`, unless it is a mere fill, as the zeros are that most loops start from."""
    return form if any(jaxprs.elements(core.shape) > 1 for core in jax.tree.leaves(form)) else None


def _cross(interpreter: "Interpreter", eqn: Equation, x: Value, like: Form | None) -> Form:
    """`x` as it enters or leaves a body: in the structure of `like`, or else built."""
    if like is None or not like.has_copies:
        return plain(*interpreter.built(eqn, [x]))
    return conform(x.best, like)


def _checkpoint(interpreter: "Interpreter", eqn: Equation, operands: Values) -> list[Value]:
    if eqn.params["differentiated"]:  # `jax.checkpoint` has no way to set this again.
        raise NoRule
    histories: list[Value] = []

    def body() -> list[Form]:
        results = interpreter.run(eqn.params["jaxpr"], operands)
        histories.extend(jax.tree.map(jax.typeof, results))  # No tracer may outlive this trace.
        return [_cross(interpreter, eqn, y, _worth_keeping(y.form)) for y in results]

    program, prevent_cse = jaxprs.trace(body), eqn.params["prevent_cse"]
    prevent_cse = any(prevent_cse) if isinstance(prevent_cse, tuple) else prevent_cse
    call = jax.checkpoint(program, prevent_cse=prevent_cse, policy=eqn.params["policy"])
    return [*map(Value.but, histories, call())]


def _common(first: Form | None, second: Form | None) -> Form | None:
    """A structure that both forms can take."""
    if isinstance(first, Copies) and isinstance(second, Copies):
        larger = first if _worth_keeping(first) else second
        return Copies(larger.core, tuple(map(factors.shared, first.axes, second.axes)))
    return first if len({*map(jax.tree.structure, (first, second))}) == 1 else None


def _cond(interpreter: "Interpreter", eqn: Equation, operands: Values) -> list[Value]:
    if "branches_platforms" in eqn.params:  # Each branch is only lowered for its own platform.
        raise NoRule
    index, *rest = operands
    bodies = eqn.params["branches"]
    programs = [jaxprs.trace(functools.partial(interpreter.run, body, rest)) for body in bodies]
    outcomes = list(zip(*(program.results for program in programs), strict=True))
    likes = [_worth_keeping(functools.reduce(_common, (y.form for y in ys))) for ys in outcomes]

    def branch(program: Program) -> list[Form]:
        return [_cross(interpreter, eqn, *pair) for pair in zip(program(), likes, strict=True)]

    branches = [jaxprs.trace(functools.partial(branch, program)) for program in programs]
    histories = (
        dataclasses.replace(ys[0], tiles=frozenset().union(*(y.tiles for y in ys)))
        for ys in outcomes
    )
    return [*map(Value.but, histories, lax.switch(index.array, branches))]


def _loop_body(
    interpreter: "Interpreter", eqn: Equation, constants: Values, initial: Values, steps: Values
) -> tuple[Program, list[Form]]:
    """The body, from state and step to state and outputs, and the state to start it with.

    What is carried keeps its copies if each turn leaves them in place. So the body is traced, any
    state that lost its copies is marked to be built, and the body is traced again until none does.
    """
    body: Jaxpr = eqn.params["jaxpr" if eqn.primitive.name == "scan" else "body_jaxpr"]
    likes = [_worth_keeping(x.form) for x in initial]

    def turn(trial: "Interpreter", state: list[Form], step: list[Form]) -> tuple[Any, Any]:
        results = trial.run(body, [*constants, *map(Value.but, [*initial, *steps], state + step)])
        carried = []
        for i, like in enumerate(likes):
            try:
                carried.append(_cross(trial, eqn, results[i], like))
            except NoRule:
                likes[i] = None
        return carried, trial.built(eqn, results[len(state) :])

    while True:
        trial = interpreter.fork()
        state = [_cross(trial, eqn, *pair) for pair in zip(initial, likes, strict=True)]
        rows = [x.form or plain(x.array) for x in steps]
        program = jaxprs.trace(functools.partial(turn, trial), state, rows)
        if len(program.results[0]) == len(state):
            interpreter.journal.add(trial.journal)
            return program, state


def _scan(interpreter: "Interpreter", eqn: Equation, operands: Values) -> list[Value]:
    first, count = jaxprs.scan_arity(eqn)
    constants, initial, xs = operands[:first], operands[first:][:count], operands[first + count :]
    is_array = (type(x.aval) is ShapedArray for x in eqn.invars[first:])
    if not (jaxprs.is_never_empty([eqn.params["length"]]) and all(is_array)):
        raise NoRule
    # The cores are scanned over, once any copies along the scanned axis have been made.
    cores, steps = [], []
    for x in xs:
        stack = merge(_cross(interpreter, eqn, x, x.form and expand_along(merge(x.form), [0])))
        step = Copies(lax.index_in_dim(stack.core, 0, keepdims=False), stack.axes[1:])
        cores.append(stack.core)
        steps.append(x.but(step))
    body, state = _loop_body(interpreter, eqn, constants, initial, steps)
    options = {key: eqn.params[key] for key in ("length", "reverse", "unroll")}
    state, ys = lax.scan(body, state, cores, **options)
    return [*map(Value.but, initial, state), *map(Value, ys)]


def _while(interpreter: "Interpreter", eqn: Equation, operands: Values) -> list[Value]:
    test, first = eqn.params["cond_jaxpr"], eqn.params["cond_nconsts"]
    second = first + eqn.params["body_nconsts"]
    if test.out_avals[0].shape:  # Only vmap can make a loop with a condition for each row.
        raise NoRule
    initial = operands[second:]
    body, state = _loop_body(interpreter, eqn, operands[first:second], initial, ())

    def goes_on(state: list[Form]) -> Array:
        return interpreter.run(test, [*operands[:first], *map(Value.but, initial, state)])[0].array

    state = lax.while_loop(jaxprs.trace(goes_on, state), lambda state: body(state)[0], state)
    return [*map(Value.but, initial, state)]


def _on_arrays(interpreter: "Interpreter", eqn: Equation) -> Callable[..., tuple[Array, ...]]:
    """The body of a call that places its operands and results, which are therefore built."""

    def run(*arrays: Array) -> list[Array]:
        return interpreter.built(eqn, interpreter.run(eqn.params["jaxpr"], [*map(Value, arrays)]))

    return lambda *arrays: tuple(jaxprs.trace(functools.partial(run, *arrays))())


def _jit(interpreter: "Interpreter", eqn: Equation, operands: Values) -> list[Value]:
    if _has_options(eqn):
        raise NoRule
    body = _on_arrays(interpreter, eqn)
    body.__name__ = eqn.params["name"]
    call = jax.jit(body, in_shardings=_shardings(eqn, "in"), out_shardings=_shardings(eqn, "out"))
    return [*map(Value, call(*interpreter.built(eqn, operands)))]


def _shard_map(interpreter: "Interpreter", eqn: Equation, operands: Values) -> list[Value]:
    options = {key: eqn.params[key] for key in ("mesh", "in_specs", "out_specs", "check_vma")}
    names = set(eqn.params["newly_manual_axes"])
    call = jax.shard_map(_on_arrays(interpreter, eqn), axis_names=names, **options)
    return [*map(Value, call(*interpreter.built(eqn, operands)))]


RULES: dict[str, Callable[["Interpreter", Equation, Values], list[Value]]] = {
    "remat2": _checkpoint,
    "cond": _cond,
    "scan": _scan,
    "while": _while,
    "jit": _jit,
    "shard_map": _shard_map,
}
