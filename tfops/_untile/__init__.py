"""`tfops.untile`: runs a function's jaxpr without building its tiles."""
