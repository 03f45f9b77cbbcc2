"""What can be told of an array from the ops that made it."""
