"""Rules for checkpoints, branches and loops.

Each body is rewritten as a closure over its operands, and goes back into the same construct. A
closure reads only the cores or arrays that it needs, so only those become operands.
"""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
from jax import Array, lax
from jax.core import ShapedArray

from tfops._jax.equations import Equation, Jaxpr, elements, scan_arity
from tfops._jax.programs import Program, is_never_empty, trace
from tfops._untile.forms.copies import Copies, expand_along, merge, plain
from tfops._untile.forms.form import Form, NoRule
from tfops._untile.interpreter import Interpreter, Row, attempt
from tfops._untile.values import Value, tiles_of

Values: TypeAlias = Sequence[Value]


def nesting(rewrite: Callable[[Interpreter, Equation, Values], list[Value]]) -> Row:
    """For an op that holds programs, which is rewritten only if something inside them gains."""

    def rule(interpreter: Interpreter, eqn: Equation, operands: Values) -> list[Value] | None:
        inner = interpreter.fork()
        if (program := attempt(eqn, lambda: rewrite(inner, eqn, operands))) is None:
            return None
        interpreter.journal.add(inner.journal)
        gains = inner.journal.gains or any(x.form for x in program.results)
        return program() if gains else None

    return Row(rule, starts=True)


def _worth_keeping(form: Form | None) -> Form | None:
    """`form`, unless it is a mere fill, as the zeros are that most loops start from."""
    return form if form and any(elements(core.shape) > 1 for core in form.cores) else None


def _cross(interpreter: Interpreter, eqn: Equation, x: Value, like: Form | None) -> Form:
    """`x` as it enters or leaves a body: in the structure of `like`, or else built."""
    if like is None or not like.has_copies:
        return plain(*interpreter.built(eqn, [x]))
    return like.impose(x.best)


def checkpoint(interpreter: Interpreter, eqn: Equation, operands: Values) -> list[Value]:
    if eqn.params["differentiated"]:  # `jax.checkpoint` has no way to set this again.
        raise NoRule
    histories: list[Value] = []

    def body() -> list[Form]:
        results = interpreter.run(eqn.params["jaxpr"], operands)
        histories.extend(jax.tree.map(jax.typeof, results))  # No tracer may outlive this trace.
        return [_cross(interpreter, eqn, y, _worth_keeping(y.form)) for y in results]

    program, prevent_cse = trace(body), eqn.params["prevent_cse"]
    prevent_cse = any(prevent_cse) if isinstance(prevent_cse, tuple) else prevent_cse
    call = jax.checkpoint(program, prevent_cse=prevent_cse, policy=eqn.params["policy"])
    return [*map(Value.but, histories, call())]


def _common(first: Form | None, second: Form | None) -> Form | None:
    return first and second and first.common(second)


def cond(interpreter: Interpreter, eqn: Equation, operands: Values) -> list[Value]:
    index, *rest = operands
    bodies = eqn.params["branches"]
    programs = [trace(functools.partial(interpreter.run, body, rest)) for body in bodies]
    outcomes = list(zip(*(program.results for program in programs), strict=True))
    likes = [_worth_keeping(functools.reduce(_common, (y.form for y in ys))) for ys in outcomes]

    def branch(program: Program) -> list[Form]:
        return [_cross(interpreter, eqn, *pair) for pair in zip(program(), likes, strict=True)]

    branches = [trace(functools.partial(branch, program)) for program in programs]
    histories = (dataclasses.replace(ys[0], tiles=tiles_of(ys)) for ys in outcomes)
    return [*map(Value.but, histories, lax.switch(index.array, branches))]


def _loop_body(
    interpreter: Interpreter, eqn: Equation, constants: Values, initial: Values, steps: Values
) -> tuple[Program, list[Form]]:
    """The body, from state and step to state and outputs, and the state to start it with.

    What is carried keeps its copies if each iteration leaves them in place. So the body is traced,
    any state that lost its copies is marked to be built, and the body is traced again until none
    does.
    """
    body: Jaxpr = eqn.params["jaxpr" if eqn.primitive.name == "scan" else "body_jaxpr"]
    likes = [_worth_keeping(x.form) for x in initial]

    def iterate(trial: Interpreter, state: list[Form], step: list[Form]) -> tuple[Any, Any]:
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
        program = trace(functools.partial(iterate, trial), state, rows)
        if len(program.results[0]) == len(state):
            interpreter.journal.add(trial.journal)
            return program, state


def scan(interpreter: Interpreter, eqn: Equation, operands: Values) -> list[Value]:
    first, count = scan_arity(eqn)
    constants, initial, xs = operands[:first], operands[first:][:count], operands[first + count :]
    is_array = (type(x.aval) is ShapedArray for x in eqn.invars[first:])
    if not (is_never_empty([eqn.params["length"]]) and all(is_array)):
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


def while_loop(interpreter: Interpreter, eqn: Equation, operands: Values) -> list[Value]:
    test, first = eqn.params["cond_jaxpr"], eqn.params["cond_nconsts"]
    second = first + eqn.params["body_nconsts"]
    if test.out_avals[0].shape:  # Only vmap can make a loop with a condition for each row.
        raise NoRule
    initial = operands[second:]
    body, state = _loop_body(interpreter, eqn, operands[first:second], initial, ())

    def goes_on(state: list[Form]) -> Array:
        return interpreter.run(test, [*operands[:first], *map(Value.but, initial, state)])[0].array

    state = lax.while_loop(trace(goes_on, state), lambda state: body(state)[0], state)
    return [*map(Value.but, initial, state)]
