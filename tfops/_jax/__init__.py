"""Everything that touches the parts of JAX that have no promise of stability.

What is private to JAX is read under a `fallback`, so a change there costs an optimisation and no
result. Defining a primitive and building a jaxpr have no substitute, and use only what JAX offers
to extensions.
"""
