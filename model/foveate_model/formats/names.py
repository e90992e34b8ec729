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
    "cnf",
    "wcnf",
    "colouring",
    "clique",
    "independent-set",
    "lp",
    "mps",
    "cqm",
)

# Each model's tag in the table of problems, and its options. The first is the default.
IMAGE_MODELS = {
    "two-label": ("TwoLabel", ("means", "smoothness")),
    "membrane": ("Membrane", ("smoothness", "line_cost")),
}
