import jax
import numpy as np
import pytest

import tfops
from support import A, agree, as_tensorflow, same

WAVE = np.sin(A(2, 12, dtype="f") ** 2)
SPECTRA = (WAVE[:, :5] + 1j * WAVE[:, 5:10]).astype("F")

test_as_tensorflow = as_tensorflow(
    accepted={
        "no signals": (lambda t, x: t.signal.rfft(x), WAVE[:0]),
        "a signal shorter than a frame": (
            lambda t, x: t.signal.stft(t.stop_gradient(x), 16, 4),
            WAVE,
        ),
    },
    refused={
        "a length that is no list": (lambda t, x: t.signal.rfft(x, 8), WAVE),
        "two lengths": (lambda t, x: t.signal.rfft(x, [2, 8]), WAVE),
        "a scalar": (lambda t, x: t.signal.rfft(x), WAVE[0, 0]),
        "a complex signal": (lambda t, x: t.signal.rfft(x), SPECTRA),
        "a window of another length": (
            lambda t, x: t.signal.stft(x, 4, 2, window_fn=lambda n, dtype: t.ones([3], dtype)),
            WAVE,
        ),
    },
)


@pytest.mark.heavy_after(2)
@pytest.mark.parametrize("length", [12, 17, 16, 7, 6, 1])
@pytest.mark.parametrize("name", ["rfft", "irfft"])
def test_each_length_and_its_gradient(tf, name, length):
    """TensorFlow's gradient fails where its kernel cuts the input, so the oracle cuts it first."""
    x, kept = (WAVE, length) if name == "rfft" else (SPECTRA, length // 2 + 1)
    theirs, ours = getattr(tf.signal, name), getattr(tfops.signal, name)
    assert agree(tf, theirs, ours, x, [length], tolerance=16)
    assert agree(
        tf, lambda x, n: theirs(x[:, :kept], n), ours, x, [length], tolerance=16, gradient=True
    )


@pytest.mark.parametrize("periodic", [True, False])
def test_windows_of_each_length(tf, periodic):
    for length in (0, 1, 2, 3, 4, 5, 400):
        expected = tf.signal.hann_window(length, periodic).numpy()
        same(tfops.signal.hann_window(length, periodic), expected, 4)


def test_a_long_window_of_16_bits_is_rounded_once():
    same(tfops.signal.hann_window(4001, dtype="bfloat16"), np.hanning(4001).astype("bfloat16"), 0.5)


@pytest.mark.parametrize("window", ["hann_window", "ramp"])
def test_a_window_in_tf_may_give_tensors(tf, window):
    def spectrogram(t, x):
        def ramp(length, dtype):
            return t.range(length, dtype=dtype.name) / 8

        return t.abs(t.signal.stft(x, 6, 3, window_fn=getattr(t.signal, window, ramp)))

    found = jax.jit(tfops.port(lambda x: spectrogram(tfops.tf, x)))(WAVE)
    same(found, spectrogram(tf, WAVE).numpy(), 16)
