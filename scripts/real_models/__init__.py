"""Runs published TensorFlow projects, unedited, on TensorFlow and on tfops, and compares them."""
