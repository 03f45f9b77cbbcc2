"""Whole functions give equal values and gradients on TensorFlow and on tfops."""

import inspect
from functools import partial

import numpy as np
import pytest

import tfops
from examples import ported
from support import agree
from tfops.testing import Sampler

array = partial(Sampler("float32"), low=-1, high=1)

ARGUMENTS = {
    "decode_boxes": (array(2, 3, 4, 2, 8), array(2, 2, low=0.1, high=0.3)),
    "place_anchors": (array(2, 3, 4, 5), array(3, 2)),
    "expand_beams": (array(2, 4, 5),),
    "advance_beams": (array(2, 3), array(2, 3, 7), array(2, 3, 4)),
    "minibatch_stddev": (array(8, 2, 3, 2),),
    "lstm_cell": (array(2, 3), array(2, 4), array(2, 4), array(7, 16)),
    "masked_attention": (array(2, 5, 4), array(2, 5, 4), array(2, 5, 3), np.int32([5, 2])),
    "sample_rays": (array(4, 3), array(4, 3), np.int32([1, 2])),
    "composite": (array(4, 6), array(4, 6, 3)),
    "upsample": (array(2, 3, 4, 2),),
    "add_timing_signal": (array(2, 5, 7),),
    "smoothed_loss": (array(2, 3, 6), np.int32([[1, 5, 0], [2, 0, 0]])),
    "point_features": (array(2, 9, 3), array(3, 4)),
    "write_cache": (array(2, 4, 3), array(2, 3), np.int32([3, 1])),
}


@pytest.mark.heavy_after(1)
@pytest.mark.parametrize(("name", "function"), inspect.getmembers(ported, inspect.isfunction))
def test_runs_unchanged(tf, quick_compiles, name, function):
    theirs, ours = partial(function, tf), partial(function, tfops)
    assert agree(tf, theirs, ours, *ARGUMENTS[name], tolerance=16, gradient=True)
