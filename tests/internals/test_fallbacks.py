"""Where a later JAX has changed its insides, tfops loses an optimisation and nothing else."""

import importlib
import sys

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
import pytest

import tfops
from support import A, run_python, same, untiled_for_certain
from tfops import tf
from tfops._jax import parameters
from tfops._kernels import cpu
from tfops._kernels.source import Source
from tfops._untile import api
from tfops._untile.past import bounds
from tfops._untile.values import Value

pytestmark = [pytest.mark.cpu, pytest.mark.usefixtures("quick_compiles")]

STAGING = "jax._src.interpreters.partial_eval"
LOWERING = "jax._src.interpreters.mlir"


@pytest.fixture
def hide(monkeypatch):
    """Hides "module:name", or "module:Class.name" from tfops alone, since JAX needs it."""

    def hide(path):
        module, _, names = path.partition(":")
        owner, (kind, _, name) = importlib.import_module(module), names.rpartition(".")
        api._rewriter.cache_clear()
        if not kind:
            return monkeypatch.delattr(owner, name)
        find = getattr(owner, kind).__getattribute__

        def unless_hidden(self, key):
            if key == name and sys._getframe(1).f_globals["__name__"].startswith("tfops."):
                raise AttributeError(key)
            return find(self, key)

        monkeypatch.setattr(getattr(owner, kind), "__getattribute__", unless_hidden)

    yield hide
    api._rewriter.cache_clear()


@pytest.mark.parametrize(
    "path",
    [
        "jax.interpreters.partial_eval:DynamicJaxprTracer",
        "jax.extend.core:jaxprs_in_params",
        f"{STAGING}:DynamicJaxprTracer.full_lower",
        f"{STAGING}:DynamicJaxprTracer.parent",
        f"{STAGING}:DynamicJaxprTracer.val",
        f"{STAGING}:TracingEqn.in_tracers",
        f"{STAGING}:TracingEqn.outvars",
        "jax.extend.core:Primitive.get_bind_params",
    ],
)
def test_a_value_is_just_not_constant(hide, path):
    def by_a_constant(x):
        return tfops.tile(x, [jnp.sum(jnp.ones(2, int))])

    assert jax.eval_shape(lambda x: by_a_constant(x), A(3)).shape == (6,)
    hide(path)
    with pytest.raises(TypeError, match=r"multiples\[0\] is traced"):
        jax.eval_shape(by_a_constant, A(3))
    same(jax.jit(lambda x: tfops.tile(x, tfops.shape(x) - 1))(A(3)), np.tile(A(3), 2))


@pytest.mark.parametrize(
    "path",
    [
        "jax.core:eval_context",
        f"{STAGING}:DynamicJaxprTracer.to_concrete_value",
    ],
)
def test_a_constant_is_still_one(hide, path):
    hide(path)
    same(jax.jit(lambda x: tfops.tile(x, [jnp.ones(2, int).sum()]))(A(3)), np.tile(A(3), 2))
    with pytest.raises(TypeError, match="is traced"):
        jax.eval_shape(lambda x: tfops.tile(x, x[:1]), A(3))


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("jax.interpreters.mlir:SPMDAxisContext", Source.COSTLY),
        (f"{LOWERING}:ModuleContext.symbol_table", Source.STORED),
        (f"{LOWERING}:LoweringRuleContext.module_context", Source.STORED),
    ],
)
def test_the_gradient_has_a_plan_whatever_can_be_read(hide, monkeypatch, path, source):
    def gradient(g):
        return tfops.tile_grad(jax.jit(jnp.sin)(g), [4, 2])

    choose, sources = cpu.choose, []
    monkeypatch.setattr(cpu, "choose", lambda *args: sources.append(args[-1]) or choose(*args))
    monkeypatch.setattr(jax, "device_count", lambda: 1)
    hide(path)
    lowered = jax.jit(gradient).lower(g := A(12, 10, dtype="f"))
    assert sources == [source]
    same(lowered.compile()(g), np.sin(g).reshape(4, 3, 2, 5).sum((0, 2)), 16)


ROW, WEIGHTS = A(1, 64, dtype="f") % 3, A(64, 64, dtype="f") % 5


def layer(row):
    return jax.nn.relu(jnp.tile(row, [512, 1])) @ WEIGHTS


def product_rows(function):
    """How many rows the product has. If the tile was removed, that is one."""
    eqns = jax.make_jaxpr(function)(ROW).eqns
    (product,) = (eqn for eqn in eqns if eqn.primitive.name == "dot_general")
    return product.outvars[0].aval.shape[0]


@pytest.mark.parametrize(
    "path",
    [
        "jax.extend.core:JaxprEqn",
        "jax.extend.core:jaxprs_in_params",
        "jax.extend.core:take_current_trace",
        "jax.extend.source_info_util:register_exclusion",
        "jax.extend.source_info_util:user_context",
        "jax.extend.core:JaxprEqn.ctx",
        "jax.extend.core:Primitive.get_bind_params",
        "jax.extend.linear_util:WrappedFun.stores",
        f"{STAGING}:JaxprStackFrame.auto_dce",
    ],
)
def test_untile_only_calls_its_function(hide, path):
    assert product_rows(untiled_for_certain(layer)) == 1
    hide(path)
    assert product_rows(tfops.untile(layer)) == 512
    same(jax.jit(tfops.untile(layer))(ROW), np.tile(ROW @ WEIGHTS, [512, 1]))


def test_without_jaxs_pruning_the_results_stay(hide):
    def cube(x):
        return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, x * y), (0, 1.0))[1]

    hide("jax.interpreters.partial_eval:dce_jaxpr")
    same(jax.jit(tfops.untile(layer))(ROW), np.tile(ROW @ WEIGHTS, [512, 1]))
    assert jax.jit(jax.grad(tfops.port(cube)))(jnp.float32(2)) == 12


@pytest.mark.parametrize("primitive", ["tile", "jit", "custom_jvp_call", "max", "dot_general"])
def test_an_equation_with_an_unknown_parameter_runs_as_written(monkeypatch, primitive):
    def function(row):
        tiled = jax.jit(lambda x: jax.lax.tile(x, (512, 1)))(row)
        return jax.nn.relu(tiled) @ WEIGHTS

    def with_one_more(eqn):
        more = {"novelty": True} if eqn.primitive.name == primitive else {}
        return parameters.is_understood(eqn.replace(params=eqn.params | more))

    def largest_product(function):
        text = jax.jit(function).lower(ROW).as_text()
        return 512 if "dot_general" in text and "(tensor<512x64xf32>, tensor<64x64" in text else 1

    assert largest_product(tfops.untile(function)) == 1
    monkeypatch.setattr("tfops._untile.interpreter.is_understood", with_one_more)
    assert largest_product(tfops.untile(function)) == 512
    same(jax.jit(tfops.untile(function))(ROW), np.tile(ROW @ WEIGHTS, [512, 1]))


def test_an_unknown_parameter_gives_no_bounds(monkeypatch):
    def is_within():
        found = []
        jax.eval_shape(lambda x: found.append(bounds.are_within(Value(jnp.argmax(x)), [3])), A(3))
        return found[0]

    assert is_within()
    monkeypatch.setitem(parameters._KNOWN, "argmax", frozenset({"axes"}))
    assert not is_within()


@pytest.mark.parametrize(
    "path",
    [
        "jax.interpreters.mlir:emit_python_callback",
        "jax.interpreters.mlir:SPMDAxisContext",
        f"{LOWERING}:ModuleContext.lowering_parameters",
        "jax.extend.core:jaxprs_in_params",
    ],
)
def test_a_check_still_raises(hide, monkeypatch, path):
    def read(x, at):
        return tf.cond(at > 0, lambda: tf.gather(x, at), lambda: x[0])

    monkeypatch.setattr(jax, "device_count", lambda: 1)
    hide(path)
    function = jax.jit(tfops.port(read))
    assert function(A(3), np.array(2, np.int32)) == 2
    with pytest.raises(Exception, match="indices=7"):
        function(A(3), np.array(7, np.int32)).block_until_ready()


WITHOUT_ANY = """
import sys, jax, jax.extend, jax.numpy as jnp, numpy as np
import jax._src.checkify, jaxlib.mlir.dialects
from jax.interpreters import batching, mlir, partial_eval

register = mlir.register_lowering
mlir.register_lowering = lambda primitive, rule, platform=None: register(primitive, rule, platform)
del batching.register_vmappable, mlir.SPMDAxisContext, mlir.emit_python_callback
del partial_eval.DynamicJaxprTracer, partial_eval.dce_jaxpr, jax.core.eval_context
del jax._src.checkify.checkify_jaxpr, jaxlib.mlir.dialects.chlo, jax.extend.core.JaxprEqn
sys.modules.update(dict.fromkeys(["jax.experimental.jet", "jaxlib.mlir.dialects.chlo"]))

import tfops
loss = tfops.untile(lambda x: tfops.tile(x, [3]).sum())
print(jax.jit(jax.grad(loss))(jnp.ones(2)))
print(jax.vmap(tfops.identity)(tfops.constant(["a"])).tolist())
print(jax.jit(tfops.port(tfops.tf.gather))(jnp.arange(3), jnp.int32(1)))
"""


@pytest.mark.heavy
def test_tfops_imports_and_works_without_any_of_it():
    assert run_python("-c", WITHOUT_ANY).stdout == "[3. 3.]\n[b'a']\n1\n"
