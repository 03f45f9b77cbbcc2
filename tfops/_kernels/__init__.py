"""The tile primitives, their rules, and the gradient's plan for each platform."""
