import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import distance

import tfops
from support import same

pytestmark = pytest.mark.usefixtures("quick_compiles")


def weighted_jaccard(x, y):
    """SciPy's Jaccard takes only booleans, but its Bray-Curtis distance determines the other."""
    return 2 / (1 + 1 / distance.braycurtis(x, y)) if (x != y).any() else 0


SCIPY = {
    "manhattan_distance": distance.cityblock,
    "euclidean_distance": distance.euclidean,
    "cosine_distance": distance.cosine,
    "cosine_similarity": lambda x, y: 1 - distance.cosine(x, y),
    "hamming_distance": distance.hamming,
    "jaccard_distance": weighted_jaccard,
}
rows = arrays("float32", (3, 5), elements=st.sampled_from([0.5, 1, 2, 7.25]))


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("name", SCIPY)
@settings(max_examples=10)
@given(x=rows, y=rows)
def test_matches_scipy(name, x, y):
    ours = getattr(tfops.math, name)
    same(ours(x, y), np.float32(SCIPY[name](x.ravel(), y.ravel())), tolerance=8)
    same(ours(x, y[0], -1, True), np.float32([[SCIPY[name](row, y[0])] for row in x]), tolerance=8)


@pytest.mark.parametrize("sets", [([1, 1, 0, 0], [1, 0, 1, 0]), ([0, 0], [0, 0])])
def test_jaccard_of_sets(sets):
    same(tfops.math.jaccard_distance(*np.float32(sets)), np.float32(distance.jaccard(*sets)), 1)


def test_equals_with_eps():
    x, y = [[1.0, np.inf], [1.0, 2.0], [np.nan, 0]], [[1.05, np.inf], [1.0, 2.2], [np.nan, 0]]
    assert tfops.math.equals_with_eps(x, y, 1, eps=0.1).tolist() == [True, False, False]
