"""Branches, loops and decorators, which trace the functions that they are given."""
