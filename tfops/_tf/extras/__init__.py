"""The parts of TensorFlow that lie round a computation: tests, devices, logs and the like."""
