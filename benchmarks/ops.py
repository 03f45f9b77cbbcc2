"""The ops around tile, split and fill, each under jit against its form in JAX."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn
from jax.scipy import special

import tfops
from benchmarks.race import Table, check_close, mean, noise, race
from benchmarks.shapes import Case

N = 1024
Pair = tuple[Callable[..., Any], Callable[..., Any]]  # Ours and JAX's, of x, y and indices.

_SAME_NAME = """sqrt exp expm1 log log1p sin cos tan sinh cosh tanh asin acos atan asinh atanh rint
    abs sign negative round ceil floor square reciprocal"""
_IN_NN = "sigmoid log_sigmoid softplus softmax log_softmax elu selu silu relu relu6"
_ONE_ARRAY = {
    **{name: getattr(jnp, name) for name in f"{_SAME_NAME} sort argsort transpose".split()},
    **{name: getattr(nn, name) for name in _IN_NN.split()},
    "rsqrt": lax.rsqrt,
    "erf": lax.erf,
    "erfc": lax.erfc,
    "is_inf": jnp.isinf,
    "is_nan": jnp.isnan,
    "is_finite": jnp.isfinite,
    "softsign": nn.soft_sign,
    "leaky_relu": partial(nn.leaky_relu, negative_slope=0.2),
    "gelu": partial(nn.gelu, approximate=False),
    "norm": jnp.linalg.norm,
    "l2_normalize": lambda x: x / jnp.linalg.norm(x),
}
_ALONG_ROWS = {
    **{f"reduce_{name}": getattr(jnp, name) for name in "sum prod max min mean std".split()},
    **{name: getattr(jnp, name) for name in ("argmax", "argmin", "cumsum", "expand_dims")},
    "reduce_variance": jnp.var,
    "reduce_logsumexp": special.logsumexp,
    "reduce_euclidean_norm": jnp.linalg.norm,
}
_TWO_ARRAYS = {
    **{
        name: getattr(jnp, name)
        for name in """add subtract multiply divide pow minimum maximum atan2 equal not_equal less
        less_equal greater greater_equal matmul""".split()
    },
    "floormod": jnp.mod,
    "truncatemod": jnp.fmod,
    "floordiv": lambda x, y: jnp.floor(x / y),
    "truncatediv": lambda x, y: jnp.trunc(x / y),
    "squared_difference": lambda x, y: (x - y) ** 2,
    "divide_no_nan": lambda x, y: jnp.where(y == 0, 0, x / y),
    "igamma": special.gammainc,
    "log_poisson_loss": lambda x, y: jnp.exp(y) - x * y,
    "manhattan_distance": lambda x, y: jnp.abs(x - y).sum(),
    "euclidean_distance": lambda x, y: jnp.linalg.norm(x - y),
}
_OTHERS: dict[str, Pair] = {
    "cast": (lambda x, *_: tfops.cast(9 * x, "int8"), lambda x, *_: (9 * x).astype("int8")),
    "bitcast": (lambda x, *_: tfops.bitcast(x, "int32"), lambda x, *_: x.view("int32")),
    "reshape": (lambda x, *_: tfops.reshape(x, [-1]), lambda x, *_: x.ravel()),
    "concat": (lambda x, y, _: tfops.concat([x, y], 1), lambda x, y, _: jnp.hstack([x, y])),
    "stack": (lambda x, y, _: tfops.stack([x, y], 1), lambda x, y, _: jnp.stack([x, y], 1)),
    "unstack": (
        lambda x, *_: tfops.unstack(x.reshape(4, -1)),
        lambda x, *_: jnp.unstack(x.reshape(4, -1)),
    ),
    "repeat": (lambda x, *_: tfops.repeat(x, 3, 0), lambda x, *_: jnp.repeat(x, 3, 0)),
    "broadcast_to": (
        lambda x, *_: tfops.broadcast_to(x, [3, N, N]),
        lambda x, *_: jnp.broadcast_to(x, [3, N, N]),
    ),
    "pad": (lambda x, *_: tfops.pad(x, [[2, 2]] * 2), lambda x, *_: jnp.pad(x, 2)),
    "reverse": (lambda x, *_: tfops.reverse(x, [1]), lambda x, *_: jnp.flip(x, 1)),
    "roll": (lambda x, *_: tfops.roll(x, 5, 1), lambda x, *_: jnp.roll(x, 5, 1)),
    "gather": (lambda x, _, i: tfops.gather(x, i), lambda x, _, i: x[i]),
    "gather_nd": (lambda x, _, i: tfops.gather_nd(x, i[:, None]), lambda x, _, i: x[i]),
    "scatter_nd": (
        lambda x, _, i: tfops.scatter_nd(i[:, None], x, x.shape),
        lambda x, _, i: jnp.zeros_like(x).at[i].add(x),
    ),
    "tensor_scatter_nd_update": (
        lambda x, y, i: tfops.tensor_scatter_nd_update(x, i[:, None], y),
        lambda x, y, i: x.at[i].set(y),
    ),
    "where": (lambda x, y, _: tfops.where(x > y, x, y), lambda x, y, _: jnp.where(x > y, x, y)),
    "one_hot": (lambda *a: tfops.one_hot(a[2], N), lambda *a: nn.one_hot(a[2], N)),
    "sequence_mask": (
        lambda *a: tfops.sequence_mask(a[2], N),
        lambda *a: jnp.arange(N) < a[2][:, None],
    ),
    "range": (lambda *_: tfops.range(N * N), lambda *_: jnp.arange(N * N)),
    "linspace": (
        lambda x, y, _: tfops.linspace(x[0], y[0], N),
        lambda x, y, _: jnp.linspace(x[0], y[0], N),
    ),
    "meshgrid": (
        lambda x, y, _: tfops.meshgrid(x[0], y[0]),
        lambda x, y, _: jnp.meshgrid(x[0], y[0]),
    ),
    "eye": (lambda *_: tfops.eye(N), lambda *_: jnp.eye(N)),
    "band_part": (lambda x, *_: tfops.linalg.band_part(x, -1, 0), lambda x, *_: jnp.tril(x)),
    "clip_by_value": (
        lambda x, *_: tfops.clip_by_value(x, 0.2, 0.6),
        lambda x, *_: x.clip(0.2, 0.6),
    ),
    "einsum": (
        lambda x, y, _: tfops.einsum("ij,kj", x, y),
        lambda x, y, _: jnp.einsum("ij,kj", x, y),
    ),
    "top_k": (lambda x, *_: tfops.math.top_k(x, 8), lambda x, *_: lax.top_k(x, 8)),
    "moments": (lambda x, *_: tfops.nn.moments(x, [1]), lambda x, *_: (x.mean(1), x.var(1))),
}


def _draws(name: str) -> Pair:
    """The streams differ, so the check compares quantiles."""
    ours, theirs = getattr(tfops.random, f"stateless_{name}"), getattr(jax.random, name)
    return lambda *a: ours([N * N], a[2][:2]), lambda *a: theirs(jax.random.key(a[2][0]), [N * N])


def _pairs() -> dict[str, Pair]:
    pairs = {}
    for forms, count, options in [
        (_ONE_ARRAY, 1, {}),
        (_ALONG_ROWS, 1, {"axis": 1}),
        (_TWO_ARRAYS, 2, {}),
    ]:
        for name, form in forms.items():
            pairs[name] = tuple(
                lambda *a, f=f, count=count, options=options: f(*a[:count], **options)
                for f in (tfops.ops(name)[0].function, form)
            )
    return pairs | _OTHERS | {f"stateless_{name}": _draws(name) for name in ("uniform", "normal")}


def jitted(_: list[Case], rounds: int) -> Iterator[Table]:
    x = jnp.array(0.5 + np.tanh(noise((N, N))) / 3)
    arrays = (x, x.T, jnp.array(np.random.default_rng(0).permutation(N)))
    table = Table(f"Other ops under jit on {N} x {N} float32, in milliseconds")
    for name, pair in _pairs().items():
        ours, theirs = (partial(jax.jit(form), *arrays) for form in pair)
        if name.startswith("stateless"):
            check_close(*(np.quantile(f(), [0.01, 0.3, 0.5, 0.99]) for f in (ours, theirs)), 0.02)
        else:
            results = (jax.tree.map(np.float32, f()) for f in (ours, theirs))
            check_close(*results, 1e-4)
        times = race({"tfops": ours, "jax.numpy": theirs}, rounds)
        speed = times["jax.numpy"] / times["tfops"]
        table.add(name, {key: t * 1e3 for key, t in times.items()} | {"speed": speed})
    speeds = table.column("speed")
    yield table.conclude({"speed against jax.numpy": mean(speeds), "worst op": min(speeds)})


def import_time(_: list[Case], rounds: int) -> Iterator[Table]:
    script = (
        "import jax, time; t = time.perf_counter(); import tfops; print(time.perf_counter() - t)"
    )
    times = [float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(rounds)]
    table = Table("Importing tfops after jax, in milliseconds")
    table.add("import", {"median": 1e3 * float(np.median(times))})
    yield table
