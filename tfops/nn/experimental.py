"""The ops of `tf.nn.experimental`."""

from tfops._ops.random import stateless_dropout

__all__ = ["stateless_dropout"]
