"""The ops on tensors, and TensorFlow's other plain functions."""
