"""The forms in which an array can wait to be built."""
