"""Makes `import tensorflow` give `tfops.tf`, for those who ask."""
