"""Building blocks that know nothing of neurons: numbers, pipelines, memories and counters."""
