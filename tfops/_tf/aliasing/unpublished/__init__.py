"""What real code imports from TensorFlow's private modules, and has no public name."""
