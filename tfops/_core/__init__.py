"""Dtypes, shapes, devices, shardings and public names."""
