"""The calls for convolutions, images, segments, matrices and the like, each beside JAX's form."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax, nn
from jax.scipy import linalg, ndimage, special

from benchmarks.inputs import Form, Inputs

_MOST_BOXES = 100


def _conv(x: Array, w: Array, **options: Any) -> Array:
    spatial = "DHW"[5 - x.ndim :]
    axes = (f"N{spatial}C", f"{spatial}IO", f"N{spatial}C")
    return lax.conv_general_dilated(
        x, w, [1] * len(spatial), "SAME", dimension_numbers=axes, **options
    )


def _pool(x: Array, word: str, size: int, padding: str) -> Array:
    sizes, strides = ((1, *[n] * (x.ndim - 2), 1) for n in (size, 2))
    if word == "max":
        return lax.reduce_window(x, -jnp.inf, lax.max, sizes, strides, padding)
    total = partial(
        lax.reduce_window,
        init_value=0.0,
        computation=lax.add,
        window_dimensions=sizes,
        window_strides=strides,
        padding=padding,
    )
    return total(x) / (
        size ** (x.ndim - 2) if padding == "VALID" else total(jnp.ones_like(x[:1, ..., :1]))
    )


def _sequences(a: Inputs) -> Array:
    return a.features.reshape(8, -1, 32)


def _to_space(x: Array) -> Array:
    n, h, w, c = x.shape
    return x.reshape(n, h, w, 2, 2, -1).swapaxes(2, 3).reshape(n, 2 * h, 2 * w, c // 4)


def _to_depth(x: Array) -> Array:
    n, h, w, c = x.shape
    return x.reshape(n, h // 2, 2, w // 2, 2, c).swapaxes(2, 3).reshape(n, h // 2, w // 2, 4 * c)


def _patches(x: Array) -> Array:
    axes = ("NHWC", "HWIO", "NHWC")
    patches = lax.conv_general_dilated_patches(x, (3, 3), (2, 2), "SAME", dimension_numbers=axes)
    return patches.reshape(*patches.shape[:3], -1, 9).mT.reshape(patches.shape)


def _crops(a: Inputs) -> Array:
    def crop(box: Array, owner: Array) -> Array:
        ys, xs = (
            jnp.linspace(box[at], box[at + 2], 14) * (a.features.shape[1] - 1) for at in (0, 1)
        )
        grid = [owner, *jnp.meshgrid(ys, xs, indexing="ij")]
        return jax.vmap(lambda x: ndimage.map_coordinates(x, grid, 1), -1, -1)(a.features)

    return jax.vmap(crop)(a.boxes[: a.n // 4], a.indices[: a.n // 4] % 8)


def _suppress(boxes: Array, scores: Array) -> tuple[Array, Array]:
    """The indices and the scores of the best boxes, by a loop that takes one at a time."""
    areas = jnp.prod(boxes[:, 2:] - boxes[:, :2], 1)

    def step(scores: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        best = jnp.argmax(scores)
        sides = jnp.minimum(boxes[best, 2:], boxes[:, 2:]) - jnp.maximum(
            boxes[best, :2], boxes[:, :2]
        )
        shared = jnp.prod(jnp.maximum(sides, 0), 1)
        is_covered = shared / (areas[best] + areas - shared) > 0.5
        return jnp.where(is_covered, -jnp.inf, scores), (best, scores[best])

    return lax.scan(step, scores, length=_MOST_BOXES)[1]


def _suppress_classes(a: Inputs) -> Array:
    indices, scores = jax.vmap(_suppress, (None, 1))(a.boxes, a.scores)
    return a.boxes[indices.ravel()[lax.top_k(scores.ravel(), _MOST_BOXES)[1]]][None]


def _outlines(a: Inputs) -> Array:
    top, left, bottom, right = (a.boxes[:16] * (a.side - 1)).astype(int).T[..., None, None]
    rows, columns = jnp.ogrid[: a.side, : a.side]
    is_in = (rows >= top) & (rows <= bottom) & (columns >= left) & (columns <= right)
    is_edge = (rows == top) | (rows == bottom) | (columns == left) | (columns == right)
    masks = jnp.stack([(is_in & is_edge)[at : at + 2].any(0) for at in range(0, 16, 2)])
    return jnp.where(masks[..., None], 1, a.photos)


def _standardize(x: Array) -> Array:
    mean, deviation = (f(x, (1, 2, 3), keepdims=True) for f in (jnp.mean, jnp.std))
    return (x - mean) / jnp.maximum(deviation, x[0].size ** -0.5)


def _in_order_of_occurrence(x: Array, size: int) -> tuple[Array, Array]:
    values, firsts, places = jnp.unique(x, True, True, size=size)
    order = jnp.argsort(firsts)
    return values[order], jnp.argsort(order)[places]


def _reverse_prefixes(a: Inputs) -> Array:
    steps = jnp.arange(a.n)
    return jnp.take_along_axis(a.x, jnp.where(steps < a.points, a.points - 1 - steps, steps), 1)


def _segments(word: str, x: Array, ids: Array) -> Array:
    fold = partial(
        getattr(jax.ops, f"segment_{word}", jax.ops.segment_sum), num_segments=len(x) // 4
    )
    if word not in ("mean", "sqrt_n"):
        return fold(x, ids)
    sizes = jnp.maximum(fold(jnp.ones_like(x[:, :1]), ids), 1)
    return fold(x, ids) / (sizes if word == "mean" else jnp.sqrt(sizes))


def _complex(a: Inputs) -> Array:
    return a.x + 1j * a.y


def _stft(x: Array, size: int, step: int) -> Array:
    starts = jnp.arange(0, x.shape[1] - size + 1, step)
    return jnp.fft.rfft(x[:, starts[:, None] + jnp.arange(size)] * jnp.hanning(size + 1)[:-1])


def _least_squares(matrix: Array, rhs: Array) -> Array:
    return linalg.cho_solve(linalg.cho_factor(matrix.mT @ matrix), matrix.mT @ rhs)


def _global_norm(arrays: list[Array]) -> Array:
    return jnp.sqrt(sum(jnp.sum(x * x) for x in arrays))


def _clipped(arrays: list[Array], limit: float) -> tuple[list[Array], Array]:
    norm = _global_norm(arrays)
    return [x * jnp.minimum(limit / norm, 1) for x in arrays], norm


def _random_box(key: Array) -> Array:
    """One attempt at a crop of a square image, in shares of its side."""
    ratio, height, *place = jax.random.uniform(key, (4,))
    ratio = 0.75 + 0.58 * ratio
    least, most = jnp.sqrt(0.05 / ratio), jnp.minimum(1, 1 / ratio)
    sides = (least + (most - least) * height) * jnp.stack([1, ratio])
    corner = (1 - sides) * jnp.stack(place)
    return jnp.concatenate([corner, corner + sides])


def _alike(call: Form, form: Callable[..., Any]) -> tuple[Form, Callable[[Inputs], Any]]:
    return call, partial(call, form)


_FOLDS = ("sum", "mean", "prod", "max", "min")
_SCATTERS = {"add": "add", "sub": "subtract", "max": "max", "min": "min"}

CALLS: dict[str, tuple[Form, Callable[[Inputs], Any]]] = {
    # Split's relatives.
    "boolean_mask": (
        lambda f, a: f(a.x, a.indices % 2 == 0, size=a.n // 2),
        lambda a: a.x[jnp.nonzero(a.indices % 2 == 0, size=a.n // 2)],
    ),
    "dynamic_partition": (
        lambda f, a: f(a.x, a.indices % 4, 4, size=a.n // 4),
        lambda a: [a.x[jnp.nonzero(a.indices % 4 == i, size=a.n // 4)] for i in range(4)],
    ),
    "dynamic_stitch": (
        lambda f, a: f([2 * a.indices, 2 * a.indices + 1], [a.x, a.y], size=2 * a.n),
        lambda a: (
            jnp.zeros((2 * a.n, a.n), a.x.dtype)
            .at[2 * a.indices]
            .set(a.x)
            .at[2 * a.indices + 1]
            .set(a.y)
        ),
    ),
    "unique": (
        lambda f, a: f(a.integers[:64].reshape(-1), size=a.n),
        lambda a: _in_order_of_occurrence(a.integers[:64].ravel(), a.n),
    ),
    "strided_slice": (lambda f, a: f(a.x, [1, -1], [a.n, 0], [2, -1]), lambda a: a.x[1::2, :0:-1]),
    "reverse_sequence": (lambda f, a: f(a.x, a.indices, 1), _reverse_prefixes),
    "frame": (
        lambda f, a: f(a.x, a.n // 2, a.n // 4),
        lambda a: a.x[:, jnp.arange(3)[:, None] * (a.n // 4) + jnp.arange(a.n // 2)],
    ),
    "broadcast_dynamic_shape": (
        lambda f, a: f(a.seed, a.seed),
        lambda a: jnp.where(a.seed == 1, a.seed, a.seed),
    ),
    # nn.
    "conv1d": (
        lambda f, a: f(_sequences(a), a.filters[0], 1, "SAME"),
        lambda a: _conv(_sequences(a), a.filters[0]),
    ),
    "conv2d": (
        lambda f, a: f(a.features, a.filters, 1, "SAME"),
        lambda a: _conv(a.features, a.filters),
    ),
    "conv3d": (
        lambda f, a: f(a.features[None], a.filters[:, None], [1] * 5, "SAME"),
        lambda a: _conv(a.features[None], a.filters[:, None]),
    ),
    "conv2d_transpose": (
        lambda f, a: f(a.features, a.filters, [8, a.side // 2, a.side // 2, 32], 2),
        lambda a: lax.conv_transpose(a.features, a.filters, (2, 2), "SAME", transpose_kernel=True),
    ),
    "convolution": (
        lambda f, a: f(a.features, a.filters, padding="SAME", dilations=2),
        lambda a: _conv(a.features, a.filters, rhs_dilation=(2, 2)),
    ),
    "pool": (
        lambda f, a: f(a.features, [3, 3], "MAX", [2, 2], "SAME"),
        lambda a: _pool(a.features, "max", 3, "SAME"),
    ),
    "depthwise_conv2d": (
        lambda f, a: f(a.features, a.filters[..., :1], [1] * 4, "SAME"),
        lambda a: _conv(a.features, a.filters[..., :1].mT, feature_group_count=32),
    ),
    **{
        f"{word}_pool{suffix}": (
            lambda f, a, x=x, size=size, padding=padding: f(x(a), size, 2, padding),
            lambda a, x=x, word=word, size=size, padding=padding: _pool(x(a), word, size, padding),
        )
        for word in ("avg", "max")
        for suffix, x, size, padding in [
            ("", lambda a: a.features, 2, "VALID"),
            ("1d", _sequences, 3, "SAME"),
            ("2d", lambda a: a.features, 3, "SAME"),
        ]
    },
    "bias_add": _alike(lambda f, a: f(a.x, a.vector), jnp.add),
    "batch_normalization": (
        lambda f, a: f(a.x, a.vector, a.y[1], a.y[2], a.y[3], 1e-3),
        lambda a: (a.x - a.vector) * lax.rsqrt(a.y[1] + 1e-3) * a.y[3] + a.y[2],
    ),
    "embedding_lookup": (lambda f, a: f(a.x, a.integers[:2]), lambda a: a.x[a.integers[:2]]),
    "depth_to_space": (lambda f, a: f(a.features, 2), lambda a: _to_space(a.features)),
    "space_to_depth": (lambda f, a: f(a.features, 2), lambda a: _to_depth(a.features)),
    "l2_loss": (lambda f, a: f(a.x), lambda a: jnp.sum(a.x**2) / 2),
    "sigmoid_cross_entropy_with_logits": (
        lambda f, a: f(a.y, a.x),
        lambda a: -a.y * nn.log_sigmoid(a.x) - (1 - a.y) * nn.log_sigmoid(-a.x),
    ),
    "softmax_cross_entropy_with_logits": (
        lambda f, a: f(a.y, a.x),
        lambda a: -jnp.sum(a.y * nn.log_softmax(a.x), 1),
    ),
    "sparse_softmax_cross_entropy_with_logits": (
        lambda f, a: f(a.indices, a.x),
        lambda a: nn.logsumexp(a.x, 1) - jnp.take_along_axis(a.x, a.points, 1)[:, 0],
    ),
    # image.
    "resize": (
        lambda f, a: f(a.photos, [a.side * 7 // 8, a.side * 3 // 2]),
        lambda a: jax.image.resize(
            a.photos, (8, a.side * 7 // 8, a.side * 3 // 2, 3), "linear", False
        ),
    ),
    "crop_and_resize": (
        lambda f, a: f(a.features, a.boxes[: a.n // 4], a.indices[: a.n // 4] % 8, [14, 14]),
        _crops,
    ),
    "extract_patches": (
        lambda f, a: f(a.features, [1, 3, 3, 1], [1, 2, 2, 1], [1] * 4, "SAME"),
        lambda a: _patches(a.features),
    ),
    "pad_to_bounding_box": (
        lambda f, a: f(a.photos, 2, 3, a.side + 8, a.side + 8),
        lambda a: jnp.pad(a.photos, [(0, 0), (2, 6), (3, 5), (0, 0)]),
    ),
    "resize_with_crop_or_pad": (
        lambda f, a: f(a.photos, a.side - 2, a.side + 4),
        lambda a: jnp.pad(a.photos[:, 1:-1], [(0, 0), (0, 0), (2, 2), (0, 0)]),
    ),
    "stateless_sample_distorted_bounding_box": (
        lambda f, a: jax.vmap(lambda seed: f([999, 999, 3], [[[0.0, 0, 1, 1]]], seed, 0.0).bboxes)(
            jnp.arange(2 * 64 * a.n).reshape(-1, 2) + a.seed[0]
        ),
        lambda a: jax.vmap(_random_box)(jax.random.split(a.key, 64 * a.n)),
    ),
    "crop_to_bounding_box": (
        lambda f, a: f(a.photos, 2, 3, a.side - 8, a.side - 8),
        lambda a: a.photos[:, 2:-6, 3:-5],
    ),
    "flip_left_right": (lambda f, a: f(a.photos), lambda a: jnp.flip(a.photos, 2)),
    "flip_up_down": (lambda f, a: f(a.photos), lambda a: jnp.flip(a.photos, 1)),
    "rot90": (lambda f, a: f(a.photos), lambda a: jnp.rot90(a.photos, axes=(1, 2))),
    "rgb_to_grayscale": (
        lambda f, a: f(a.photos),
        lambda a: a.photos @ jnp.array([[0.2989], [0.587], [0.114]], a.x.dtype),
    ),
    "grayscale_to_rgb": (
        lambda f, a: f(a.x[..., None]),
        lambda a: jnp.repeat(a.x[..., None], 3, 2),
    ),
    "per_image_standardization": (lambda f, a: f(a.photos), lambda a: _standardize(a.photos)),
    "convert_image_dtype": (
        lambda f, a: f(a.photos, "uint8"),
        lambda a: (a.photos * 255.5).astype(jnp.uint8),
    ),
    "non_max_suppression": (
        lambda f, a: f(a.boxes, a.scores[:, 0], _MOST_BOXES, size=_MOST_BOXES),
        lambda a: _suppress(a.boxes, a.scores[:, 0])[0],
    ),
    "non_max_suppression_padded": (
        lambda f, a: f(a.boxes, a.scores[:, 0], _MOST_BOXES, pad_to_max_output_size=True)[0],
        lambda a: _suppress(a.boxes, a.scores[:, 0])[0],
    ),
    "combined_non_max_suppression": (
        lambda f, a: f(a.boxes[None, :, None], a.scores[None], _MOST_BOXES, _MOST_BOXES)[0],
        _suppress_classes,
    ),
    "draw_bounding_boxes": (
        lambda f, a: f(a.photos, a.boxes[:16].reshape(8, 2, 4), [[1.0] * 3]),
        _outlines,
    ),
    # math.
    "add_n": (lambda f, a: f([a.x, a.y, a.above_one]), lambda a: a.x + a.y + a.above_one),
    "cumprod": _alike(lambda f, a: f(a.x + 0.5, 1), jnp.cumprod),
    "count_nonzero": _alike(lambda f, a: f(a.x, 1), jnp.count_nonzero),
    "bincount": (
        lambda f, a: f(a.integers, size=a.n),
        lambda a: jnp.bincount(a.integers.ravel(), length=a.n),
    ),
    "histogram_fixed_width": (
        lambda f, a: f(a.x, [0.0, 1.0], 64),
        lambda a: jnp.bincount((a.x * 64).astype(int).ravel(), length=64),
    ),
    "invert_permutation": (
        lambda f, a: f(a.indices),
        lambda a: jnp.zeros_like(a.indices).at[a.indices].set(jnp.arange(a.n)),
    ),
    "searchsorted": (
        lambda f, a: f(a.segments, a.integers.reshape(-1)),
        lambda a: jnp.searchsorted(a.segments, a.integers.ravel()),
    ),
    **{
        f"segment_{word}": (
            lambda f, a: f(a.x, a.segments, size=a.n // 4),
            lambda a, word=word: _segments(word, a.x, a.segments),
        )
        for word in _FOLDS
    },
    **{
        f"unsorted_segment_{word}": (
            lambda f, a: f(a.x, a.indices // 4, a.n // 4),
            lambda a, word=word: _segments(word, a.x, a.indices // 4),
        )
        for word in (*_FOLDS, "sqrt_n")
    },
    **{
        f"tensor_scatter_nd_{word}": (
            lambda f, a: f(a.x, a.points, a.y),
            lambda a, method=method: getattr(a.x.at[a.indices], method)(a.y),
        )
        for word, method in _SCATTERS.items()
    },
    "xlogy": _alike(lambda f, a: f(a.x, a.y), special.xlogy),
    "multiply_no_nan": (lambda f, a: f(a.x, a.y), lambda a: jnp.where(a.y == 0, 0, a.x * a.y)),
    "lgamma": _alike(lambda f, a: f(a.x), special.gammaln),
    # bitwise.
    "invert": _alike(lambda f, a: f(a.integers), jnp.invert),
    **{
        name: _alike(lambda f, a: f(a.integers, a.points % 8), getattr(jnp, name))
        for name in "bitwise_and bitwise_or bitwise_xor left_shift right_shift".split()
    },
    # linalg.
    "diag": _alike(lambda f, a: f(a.vector), jnp.diag),
    "diag_part": (lambda f, a: f(a.matrices), lambda a: jnp.linalg.diagonal(a.matrices)),
    "set_diag": (
        lambda f, a: f(a.x, a.vector),
        lambda a: jnp.fill_diagonal(a.x, a.vector, inplace=False),
    ),
    "matrix_transpose": _alike(lambda f, a: f(a.x), jnp.matrix_transpose),
    "matvec": _alike(lambda f, a: f(a.x, a.vector), jnp.matvec),
    "cross": _alike(lambda f, a: f(a.triples, a.triples[::-1]), jnp.cross),
    "solve": _alike(lambda f, a: f(a.matrices, a.matrices[..., :4]), jnp.linalg.solve),
    **{
        name: _alike(lambda f, a: f(a.matrices), getattr(jnp.linalg, name))
        for name in ("trace", "inv", "det", "cholesky", "qr")
    },
    "lstsq": _alike(lambda f, a: f(a.matrices[..., :4], a.matrices), _least_squares),
    "global_norm": _alike(lambda f, a: f([a.x, a.y]), _global_norm),
    "clip_by_norm": _alike(lambda f, a: f(a.x, 1.0), lambda x, c: _clipped([x], c)[0][0]),
    "clip_by_global_norm": _alike(lambda f, a: f([a.x, a.y], 1.0), _clipped),
    # Complex numbers and signals. A spectrum is compared by its magnitude.
    "complex": _alike(lambda f, a: jnp.abs(f(a.x, a.y)), lax.complex),
    **{
        name: _alike(lambda f, a: f(_complex(a)), getattr(jnp, name))
        for name in ("real", "imag", "angle")
    },
    "conj": _alike(lambda f, a: f(_complex(a)).imag, jnp.conj),
    "rfft": _alike(lambda f, a: jnp.abs(f(a.x)), jnp.fft.rfft),
    "irfft": _alike(lambda f, a: f(_complex(a)), jnp.fft.irfft),
    "hann_window": (lambda f, a: f(a.n**2, False), lambda a: jnp.hanning(a.n**2)),
    "stft": _alike(lambda f, a: jnp.abs(f(a.x, a.n // 2, a.n // 4)), _stft),
}
