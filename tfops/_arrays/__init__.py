"""Operands: their conversion and validation, strings, and how elements move."""
