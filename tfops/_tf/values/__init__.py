"""Tensors, and what describes them."""
