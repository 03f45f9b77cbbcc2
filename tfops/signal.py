"""The ops of `tf.signal`."""

# `make generated` writes this file from the declarations in the private modules.

from tfops._core.absent import explain_absence as _explain_absence
from tfops._ops.slices import frame
from tfops._ops.spectra import hann_window, irfft, rfft, stft

__all__ = ["frame", "hann_window", "irfft", "rfft", "stft"]

__getattr__ = _explain_absence(__name__)
