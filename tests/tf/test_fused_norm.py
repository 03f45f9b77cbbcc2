import numpy as np
import pytest

import tfops

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.standard_normal((2, 2, 3, 3, 3), np.float32)
SCALE, OFFSET, MEAN, VARIANCE = RNG.uniform(0.5, 2, (4, 3)).astype(np.float32)


@pytest.mark.parametrize(
    "options",
    [{}, {"is_training": False}, {"exponential_avg_factor": 0.25, "data_format": "NCHW"}],
    ids=str,
)
def test_results_and_gradients_are_tensorflows(tf, options):
    def run(tf):
        inputs = [*map(tf.constant, (X, SCALE, OFFSET))]
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            results = tf.compat.v1.nn.fused_batch_norm(*inputs, MEAN, VARIANCE, **options)
            loss = tf.reduce_sum(results[0] * WEIGHTS)
        return [*results, *tape.gradient(loss, inputs)]

    for found, expected in zip(run(tfops.tf), run(tf), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
