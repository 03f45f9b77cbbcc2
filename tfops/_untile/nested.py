"""Rules for the ops that hold programs: checkpoints, branches, loops and sharded calls.

Each body is rewritten as a closure over its operands, and goes back into the same construct. A
closure reads only the cores or arrays that it needs, so only those become operands.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import jax
from jax import lax
from jax.core import ShapedArray
from jax.sharding import Sharding

from tfops._untile import jaxprs
from tfops._untile.forms import Copies, Form, NoRule, conform, expand_along, merge, plain
from tfops._untile.jaxprs import Equation, Jaxpr, Program
from tfops._untile.values import Value

if TYPE_CHECKING:
    from tfops._untile.interpreter import Interpreter


def places_arrays(eqn: Equation) -> bool:
    """Whether a `jit` says more than what to compute, so that it cannot be inlined."""
    return any(_shardings(eqn, "in") + _shardings(eqn, "out")) or _has_options(eqn)


def _shardings(eqn: Equation, side: str) -> list[Sharding | None]:
    return [x if isinstance(x, Sharding) else None for x in eqn.params[f"{side}_shardings"]]


def _has_options(eqn: Equation) -> bool:
    return any(
        any(eqn.params[key]) for key in ("in_layouts", "out_layouts", "compiler_options_kvs")
    )


def _crossing(interpreter: "Interpreter", eqn: Equation, x: Value, keep: bool = True) -> Form:
    """The form in which a value crosses a boundary. A fill is not worth changing the boundary for."""
    if keep and x.form and any(jax.typeof(core).size != 1 for core in jax.tree.leaves(x.form)):
        return x.form
    return plain(*interpreter.built(eqn, [x]))


def _checkpoint(interpreter: "Interpreter", eqn: Equation, operands: list[Value]) -> list[Value]:
    if eqn.params["differentiated"]:  # `jax.checkpoint` cannot make the recomputation itself.
        raise NoRule
    results: list[Value] = []

    def body() -> list[Form]:
        results.extend(interpreter.run(eqn.params["jaxpr"], operands))
        return [_crossing(interpreter, eqn, y) for y in results]

    program, prevent_cse = jaxprs.trace(body), eqn.params["prevent_cse"]
    prevent_cse = any(prevent_cse) if isinstance(prevent_cse, tuple) else prevent_cse
    forms = jax.checkpoint(
        lambda: program(), prevent_cse=prevent_cse, policy=eqn.params["policy"]
    )()
    return [*map(Value.of, forms, results)]


def _cond(interpreter: "Interpreter", eqn: Equation, operands: list[Value]) -> list[Value]:
    if "branches_platforms" in eqn.params:  # Each branch is only lowered for its own platform.
        raise NoRule
    index, *rest = operands
    programs = [jaxprs.trace(lambda b=b: interpreter.run(b, rest)) for b in eqn.params["branches"]]
    outcomes = list(zip(*(program.results for program in programs), strict=True))
    # A result keeps its copies if every branch leaves it the same ones.
    alike = [len({jax.tree.structure(y.form) for y in ys}) == 1 for ys in outcomes]

    def branch(program: Program) -> Callable[[], list[Form]]:
        pairs = lambda: zip(program(), alike, strict=True)  # noqa: E731
        return jaxprs.trace(
            lambda: [_crossing(interpreter, eqn, *pair) for pair in pairs()]
        ).__call__

    forms = lax.switch(index.array, [*map(branch, programs)])
    histories = (
        dataclasses.replace(ys[0], tiles=frozenset().union(*(y.tiles for y in ys)))
        for ys in outcomes
    )
    return [*map(Value.of, forms, histories)]


def _loop_body(
    interpreter: "Interpreter",
    eqn: Equation,
    body: Jaxpr,
    constants: Sequence[Value],
    initial: Sequence[Value],
    steps: Sequence[Value] = (),
) -> tuple[Program, list[Form]]:
    """The body, from state and step to state and outputs, and the state to start it with.

    What is carried keeps its copies if each turn leaves them in place.
    """
    keep = [x.form is not None for x in initial]
    while True:
        inner, kept = interpreter.fork(), list(keep)
        state = [_crossing(inner, eqn, *pair) for pair in zip(initial, keep, strict=True)]

        def turn(state: list[Form], step: list[Form], inner: "Interpreter" = inner) -> Any:
            given = map(Value.of, state + step, [*initial, *steps])
            results = inner.run(body, [*constants, *given])
            carried = []
            for i, (like, y) in enumerate(zip(state, results, strict=False)):
                try:
                    carried.append(
                        conform(y.best, like) if like.has_copies else plain(*inner.built(eqn, [y]))
                    )
                except NoRule:
                    keep[i] = False
            return carried, inner.built(eqn, results[len(state) :])

        program = jaxprs.trace(turn, state, [x.best for x in steps])
        if keep == kept:
            interpreter.journal.add(inner.journal)
            return program, state


def _scan(interpreter: "Interpreter", eqn: Equation, operands: list[Value]) -> list[Value]:
    first, count = jaxprs.scan_arity(eqn)
    constants, initial, xs = (
        operands[:first],
        operands[first : first + count],
        operands[first + count :],
    )
    if eqn.params["length"] == 0 or any(
        type(x.aval) is not ShapedArray for x in eqn.invars[first:]
    ):
        raise NoRule
    # Only the cores are scanned over. Copies along the scanned axis are made.
    stacks = [expand_along(merge(x.best), [0]) for x in xs]
    stacks = [
        s if s.has_copies else plain(*interpreter.built(eqn, [x]))
        for s, x in zip(stacks, xs, strict=True)
    ]

    def step_of(cores: Sequence[Any]) -> list[Form]:
        return [Copies(core, stack.axes[1:]) for core, stack in zip(cores, stacks, strict=True)]

    cores = [stack.core for stack in stacks]
    example = step_of([lax.index_in_dim(core, 0, keepdims=False) for core in cores])
    steps = [Value(x.array, form, tiles=x.tiles) for x, form in zip(xs, example, strict=True)]
    body, state = _loop_body(interpreter, eqn, eqn.params["jaxpr"], constants, initial, steps)
    options = {key: eqn.params[key] for key in ("length", "reverse", "unroll")}
    state, ys = lax.scan(lambda state, cores: body(state, cores), state, cores, **options)
    return [*map(Value.of, state, initial), *map(Value, ys)]


def _while(interpreter: "Interpreter", eqn: Equation, operands: list[Value]) -> list[Value]:
    test, first = eqn.params["cond_jaxpr"], eqn.params["cond_nconsts"]
    second = first + eqn.params["body_nconsts"]
    if test.out_avals[0].shape:  # Only vmap can make a loop with a condition for each row.
        raise NoRule
    constants, initial = operands[first:second], operands[second:]
    body, state = _loop_body(interpreter, eqn, eqn.params["body_jaxpr"], constants, initial)

    def goes_on(state: list[Form]) -> Any:
        return interpreter.run(test, [*operands[:first], *map(Value.of, state, initial)])[0].array

    condition = jaxprs.trace(goes_on, state)
    state = lax.while_loop(lambda state: condition(state), lambda state: body(state)[0], state)
    return [*map(Value.of, state, initial)]


def _on_arrays(interpreter: "Interpreter", eqn: Equation) -> Callable[..., Any]:
    """The body of a call that places its operands and results, which are therefore built."""

    def body(*arrays: Any) -> tuple[Any, ...]:
        def run() -> list[Any]:
            return interpreter.built(
                eqn, interpreter.run(eqn.params["jaxpr"], [*map(Value, arrays)])
            )

        return tuple(jaxprs.trace(run)())

    return body


def _jit(interpreter: "Interpreter", eqn: Equation, operands: list[Value]) -> list[Value]:
    if _has_options(eqn):
        raise NoRule
    body = _on_arrays(interpreter, eqn)
    body.__name__ = eqn.params["name"]
    call = jax.jit(
        body, in_shardings=tuple(_shardings(eqn, "in")), out_shardings=tuple(_shardings(eqn, "out"))
    )
    return [*map(Value, call(*interpreter.built(eqn, operands)))]


def _shard_map(interpreter: "Interpreter", eqn: Equation, operands: list[Value]) -> list[Value]:
    options = {key: eqn.params[key] for key in ("mesh", "in_specs", "out_specs", "check_vma")}
    names = set(eqn.params["newly_manual_axes"])
    call = jax.shard_map(_on_arrays(interpreter, eqn), axis_names=names, **options)
    return [*map(Value, call(*interpreter.built(eqn, operands)))]


RULES: dict[str, Callable[["Interpreter", Equation, list[Value]], list[Value]]] = {
    "remat2": _checkpoint,
    "cond": _cond,
    "scan": _scan,
    "while": _while,
    "jit": _jit,
    "shard_map": _shard_map,
}
