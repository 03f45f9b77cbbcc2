"""Models that tile, with and without `tfops.untile`."""
