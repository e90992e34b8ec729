"""The names that options take. It imports nothing, so that `--help` stays fast."""

# The first three say which problem a matrix stands for. Its layout shows in the file itself.
FORMATS = (
    "maxcut",
    "ising",
    "qubo",
    "edges",
    "biqmac",
    "orlib",
    "tsplib",
    "points",
    "qaplib",
    "matching",
    "image",
)

IMAGE_MODELS = ("two-label", "membrane")
