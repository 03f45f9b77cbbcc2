"""What is known at trace time: constants, shape values and static arguments."""
