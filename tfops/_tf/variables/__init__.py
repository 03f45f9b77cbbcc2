"""Variables, the modules that hold them, and their initializers."""
