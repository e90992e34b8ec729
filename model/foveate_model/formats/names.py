"""The names that options take. It imports nothing, so that `--help` stays fast."""

FORMATS = (
    "maxcut",
    "edges",
    "ising",
    "mtx",
    "mtx-qubo",
    "mtx-ising",
    "qbsolv",
    "biqmac",
    "orlib",
    "coo",
    "coo-qubo",
    "coo-ising",
    "tsplib",
    "points",
    "qaplib",
    "matching",
    "image",
)

IMAGE_MODELS = ("two-label", "membrane")
