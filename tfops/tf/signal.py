"""What tfops has of `tf.signal`."""

# `make generated` writes this file from the declarations in the private modules.

import typing as _typing

from tfops._tf.advice import explain_absence as _explain_absence
from tfops._tf.functions.ops import signal_frame as frame
from tfops._tf.functions.ops import signal_hann_window as hann_window
from tfops._tf.functions.ops import signal_irfft as irfft
from tfops._tf.functions.ops import signal_rfft as rfft
from tfops._tf.functions.ops import signal_stft as stft

__all__ = ["frame", "hann_window", "irfft", "rfft", "stft"]

if not _typing.TYPE_CHECKING:
    __getattr__ = _explain_absence(__name__)
