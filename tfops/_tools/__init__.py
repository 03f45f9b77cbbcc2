"""What is built on the registry: checks, the command line and `explain`."""
