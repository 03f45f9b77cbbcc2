"""The ops, a file for each op or small family."""
