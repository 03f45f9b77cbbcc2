"""Arguments, dtypes, strings, devices and the registry: what every op stands on."""
