import re
import shutil

import jax
import numpy as np
import pytest

import tfops
from support import A

pytestmark = pytest.mark.cpu

HOSTILE = ["<script>", "\x1b[31m", "<img src=x onerror=alert(1)>", '"&amp;']


def grid(explanation, title):
    """The cells under a title in the text form, without the bars between copies."""
    block = next(b for b in str(explanation).split("\n\n")[1:] if b.startswith(title))
    return [line.replace("|", "").split() for line in block.splitlines()[1:]]


def as_text(x):
    return np.atleast_2d(x).astype(int).astype(str).tolist()


def test_tile_shows_the_result_and_what_the_gradient_sums():
    x = A(2, 3, dtype="f")
    explanation = tfops.explain(tfops.tile, x, [2, 3])
    assert grid(explanation, "result") == as_text(tfops.tile(x, [2, 3]))
    summed = np.array(grid(explanation, "cells summed")) == "+"
    np.testing.assert_array_equal(summed, np.tile(x == 0, (2, 3)))
    for fact in ["float32[4, 9], 144 B", "sums 6 copies", "own reduction", "cpu:0 holds all"]:
        assert fact in str(explanation)
        assert fact in explanation._repr_html_()
    assert "adds 6 slices" in str(tfops.explain(tfops.tile, x.astype("bfloat16"), [2, 3]))


def test_split_slice_and_fill_show_their_results():
    x = A(3, 4)
    pieces = tfops.explain("split", x, [1, -1], axis=-1)
    assert [grid(pieces, f"piece {i}") for i in (0, 1)] == [as_text(x[:, :1]), as_text(x[:, 1:])]
    window = tfops.explain(tfops.slice, x, [1, 2], [2, -1])
    assert grid(window, "result") == as_text(x[1:, 2:])
    assert grid(window, "input")[1] == ["·", "·", "6", "7"]
    assert grid(tfops.explain(tfops.fill, [2, 2], 7.0), "result") == [["7", "7"]] * 2


@pytest.mark.parametrize(
    "call",
    [
        ("tile", np.broadcast_to(1.0, [10**5] * 3), [100, 1, 2]),
        ("tile", jax.ShapeDtypeStruct([3] * 12, "bfloat16"), [7] * 12),
        ("fill", [2**30, 2**30], 1.0),
        ("split", jax.ShapeDtypeStruct([10**6, 10**6], "int8"), 1000),
        ("slice", np.broadcast_to(1, [10**6] * 2), [500, 70_000], [3, -1]),
    ],
    ids=lambda call: call[0],
)
def test_results_far_too_large_to_compute_are_elided(call):
    explanation = tfops.explain(*call)
    assert "…" in str(explanation)
    assert len(str(explanation).splitlines()) < 120
    assert len(explanation._repr_html_()) < 200_000


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("tile", 1.0, []), "float32[], 4 B"),
        (("tile", A(2, 3), [0, 2]), "result: empty"),
        (("fill", [], [2.0]), "float32[], 4 B"),
        (("split", A(0), 2), "piece 1: empty"),
        (("tile", np.array(["a"]), [2]), "string[2] of width 1"),
        (("tile", A(1, 2, 3, 4), [5, 1, 1, 1]), "at [:, 0, 0, :]"),
        (("matmul", A(2, 3), A(3, 500)), "int32[2, 500], 4 kB"),
    ],
)
def test_edge_cases(call, expected):
    assert expected in str(tfops.explain(*call))


def test_says_which_device_holds_which_part():
    mesh = jax.make_mesh((4,), ("x",), devices=jax.devices("cpu"))
    by_rows = jax.NamedSharding(mesh, jax.P("x"))
    assert "cpu:3 holds [6:8, :]" in str(tfops.explain("fill", [8, 2], 1.0, device=by_rows))
    pieces = tfops.explain("split", jax.device_put(A(8), by_rows), [4, 1, 3])
    assert "cpu:1 holds [1:2] of piece 0; all of piece 1" in str(pieces)


def test_refuses_what_the_op_refuses():
    with pytest.raises(ValueError, match="tile: multiples"):
        tfops.explain(tfops.tile, A(2, 3), [2])
    with pytest.raises(TypeError, match="uncalled"):
        tfops.explain(tfops.tile(A(2), [2]))


def test_strings_stay_text():
    explanation = tfops.explain(tfops.tile, HOSTILE, [2], name=HOSTILE[0])
    assert "\x1b" not in str(explanation)
    tags = set(re.findall(r"</?(\w+)", explanation._repr_html_()))
    assert tags == {"div", "b", "span", "figure", "figcaption"}


# For each piece of text, its contrast with what lies behind it, as WCAG defines it.
CONTRASTS = """() => {
  const parse = colour => colour.match(/[\\d.]+/g).map(Number);
  const behind = node => {
    const [r, g, b, alpha = 1] = parse(getComputedStyle(node).backgroundColor);
    if (alpha == 1) return [r, g, b];
    return behind(node.parentElement).map((c, i) => c * (1 - alpha) + [r, g, b][i] * alpha);
  };
  const linear = c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4;
  const light = ([r, g, b]) => 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b) + 0.05;
  return [...document.querySelectorAll("body *")].filter(n => !n.children.length).map(node => {
    const ratio = light(parse(getComputedStyle(node).color)) / light(behind(node));
    return Math.max(ratio, 1 / ratio);
  });
}"""


@pytest.mark.heavy
@pytest.mark.parametrize(("background", "text"), [("#fff", "#222"), ("#1e1e1e", "#ddd")])
def test_in_a_browser(background, text):
    from playwright.sync_api import sync_playwright

    explanations = [
        tfops.explain(tfops.tile, A(2, 3, dtype="f"), [2, 2]),
        tfops.explain(tfops.split, HOSTILE * 30, 2),
    ]
    body = "".join(explanation._repr_html_() for explanation in explanations)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 700, "height": 900})
        page.set_content(f'<body style="background:{background};color:{text}">{body}')

        assert page.locator("script, img").count() == 0
        assert page.get_by_text("b'<script>'", exact=True).first.is_visible()
        assert min(page.evaluate(CONTRASTS)) >= 4.5
        assert page.evaluate("document.documentElement.scrollWidth") <= 700
        cells = "cells => cells.map(cell => getComputedStyle(cell).backgroundColor)"
        source, result = (
            page.locator("figure").nth(i).locator("div div").evaluate_all(cells) for i in (0, 1)
        )
        assert len(set(source)) == 6
        assert result == np.tile(np.reshape(source, (2, 3)), (2, 2)).ravel().tolist()
        browser.close()


def test_an_array_is_quoted_by_its_type():
    assert str(tfops.explain(tfops.sqrt, A(2, dtype="f"))).startswith("sqrt(x=float32[2])")


def test_only_a_long_text_is_cut():
    text = str(tfops.explain(tfops.tile, tfops.constant(["a" * 9, "b" * 10]), [1]))
    assert "b'aaaaaaaaa'" in text
    assert "b'bbbbbbbbb…" in text


def test_many_sizes_in_an_array_stay_static():
    explanation = tfops.explain(tfops.split, np.arange(4000), np.full(2000, 2))
    assert "and 1,992 more" in str(explanation)


def test_an_empty_tile_on_one_device_is_not_said_to_be_divided():
    assert "plan: XLA's own reduction" in str(tfops.explain(tfops.tile, tfops.ones([0, 2]), [2, 2]))
