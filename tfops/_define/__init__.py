"""What makes a function an op: the decorator and its parts, the registry, and samples."""
