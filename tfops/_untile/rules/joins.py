"""The rule for `concatenate` and `stack`, which make copies when they join an array to itself."""

from collections.abc import Sequence

from tfops._jax.equations import Equation, type_of
from tfops._untile.forms.form import Form, replaced
from tfops._untile.forms.joined import join
from tfops._untile.interpreter import Interpreter
from tfops._untile.past.origins import are_same, made_by, realised
from tfops._untile.rules.choice import Rewrite, if_it_pays
from tfops._untile.values import Value


def concatenate(
    interpreter: Interpreter, eqn: Equation, operands: list[Value]
) -> list[Value] | None:
    is_stack = eqn.primitive.name == "stack"
    axis = eqn.params["axis" if is_stack else "dimension"]
    inner_axis, columns = _shared_columns(operands, None if is_stack else axis) or (0, [operands])
    runs = [_runs(column) for column in columns]
    inputs = [realised(interpreter, x) for column in runs for x, _ in column]

    def rule(_: Equation, *forms: Form) -> Form:
        waiting = iter(forms)

        def copies(count: int) -> Form:
            x = next(waiting)
            x = x.reshape((*x.shape[:axis], 1, *x.shape[axis:])) if is_stack else x
            return x.tile(replaced([1] * len(x.shape), axis, count)) if count > 1 else x

        joined = [join([copies(count) for _, count in column], axis) for column in runs]
        place = inner_axis + (is_stack and axis <= inner_axis)
        return join(joined, place) if joined[1:] else joined[0]

    counts = tuple(tuple(count for _, count in column) for column in runs)
    rewrite = Rewrite.moving(rule, (inner_axis, counts), len(inputs) < sum(map(len, columns)))
    return if_it_pays(rewrite, interpreter, eqn, operands, inputs if rewrite.makes_copies else None)


def _runs(xs: Sequence[Value]) -> list[tuple[Value, int]]:
    """Each array, and how often it stands there in a row."""
    runs: list[tuple[Value, int]] = []
    for x in xs:
        if runs and are_same(runs[-1][0], x):
            runs[-1] = runs[-1][0], runs[-1][1] + 1
        else:
            runs.append((x, 1))
    return runs


def _shared_columns(xs: list[Value], outer: int | None) -> tuple[int, list[Sequence[Value]]] | None:
    """If each array joins one shared part, such as a prompt, to its own: the axis and parts."""
    cuts, rows = set(), []
    for x in xs:
        if (origin := made_by(x, "concatenate")) is None:
            return None
        axis = origin.eqn.params["dimension"]
        cuts.add((axis, *(type_of(part.array).shape[axis] for part in origin.operands)))
        rows.append(origin.operands)
    if len(cuts) != 1 or axis == outer or len(_runs(xs)) == 1:
        return None
    columns: list[Sequence[Value]] = [*zip(*rows, strict=True)]
    return (axis, columns) if any(len(_runs(column)) == 1 for column in columns) else None
