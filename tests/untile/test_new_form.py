"""A form needs a class and its rows in the table, and no change to any rule. Here is one."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from support import same_trees
from tfops._jax.programs import pruned
from tfops._untile import rewrite, table, work
from tfops._untile.forms.copies import build, plain
from tfops._untile.forms.form import Form
from tfops._untile.forms.sums import total
from tfops._untile.interpreter import Row
from tfops._untile.values import Value

pytestmark = pytest.mark.usefixtures("quick_compiles")


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Gathered(Form):
    """`rows[indices]`, for a matrix and a column of indices."""

    rows: jax.Array
    indices: jax.Array
    has_copies = True

    @property
    def shape(self):
        return self.indices.shape[0], self.rows.shape[1]

    def merged(self):
        return plain(self.rows[self.indices[:, 0]])

    @property
    def cores(self):
        return [self.rows]

    def map(self, function):
        return Gathered(function(self.rows), self.indices)

    def apply(self, function, xs, along):
        if len(xs) == 1 and 0 not in along:
            return [Gathered(rows, self.indices) for rows in function(self.rows)]

    def dot(self, numbers, side, other, terms):
        if side == 0 and numbers == (((1,), (0,)), ((), ())):
            return [Gathered(build(total(terms(plain(self.rows), other))), self.indices)]


def gather(interpreter, eqn, operands):
    rows, indices = (x.array for x in operands)
    if eqn.params["slice_sizes"] == (1, rows.shape[1]):
        return [Value.of(Gathered(rows, indices), eqn.outvars[0].aval)]


RNG = np.random.default_rng(0)
NODES, EDGES, WEIGHTS = (RNG.standard_normal(n, np.float32) for n in [(8, 96), (999, 4), (100, 64)])
SENDERS = RNG.integers(0, 8, 999, np.int32)


def on_edges(nodes):
    return jnp.concatenate([EDGES, jnp.tanh(nodes[SENDERS])], 1) @ WEIGHTS / 64


def untiled(function, **options):
    return lambda *args: rewrite.run(lambda: function(*args), **options)[0]


def flops(function):
    return work.flops(pruned(jax.make_jaxpr(function)(NODES)).eqns)


@pytest.fixture
def with_gathers(monkeypatch):
    rows = [("gather", Row(gather, starts=True)), *table.ROWS]
    monkeypatch.setattr(table, "TABLE", table.by_primitive(rows))


def test_it_gains_inside_a_concatenation(with_gathers):
    assert flops(untiled(on_edges)) < flops(on_edges) / 10


@pytest.mark.parametrize(
    "function",
    [
        on_edges,
        lambda nodes: nodes[SENDERS].T[::2].reshape(-1, 3).mean(0),
        lambda nodes: jax.lax.scan(lambda x, _: (x[::-1] / 2, None), nodes[SENDERS], length=2)[0],
    ],
    ids=["its own operations", "those that it inherits", "a loop"],
)
def test_it_keeps_values_and_gradients(with_gathers, function):
    def measure(function):
        return jax.jit(jax.value_and_grad(lambda x: jnp.square(function(x)).mean()))(NODES)

    same_trees(measure(untiled(function)), measure(function))


def test_the_costs_that_are_passed_in_decide():
    def function(nodes):
        return jnp.tile(nodes, [99, 1]) @ WEIGHTS[:96]

    dear_to_start = dataclasses.replace(work.CPU, least_saving=2**40)
    assert flops(untiled(function)) < flops(function) / 10
    assert flops(untiled(function, costs=dear_to_start)) == flops(function)
