"""`tf.keras`: Keras 3 on JAX, with the habits of Keras 2. Only these files import Keras."""
