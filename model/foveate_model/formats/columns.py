"""What the name of a table's column says of it."""

import re

WEIGHT = r"w|weights?|value|cost"
COUPLING = r"bias(es)?|couplings?|coef\w*|quadratic|[jq](ij)?"
INDEX = r"|unnamed|index|idx"
TIME = r"\w*time(stamps?|set|s)?|ts?|dates?|years?|months?|days?|hours?|epoch|created|updated"
_KEY = r"(edge|row|node|link|object|[efgou]|[gu]u)?ids?|keys?"
_LABEL = r"(row|edge|line|)(no|nr|num|number)|row|level\d|label|name|node|city|type|notes?|remarks?"
AXES = {
    "x": r"x(coord\w*|pos\w*)?|east(ing)?",
    "y": r"y(coord\w*|pos\w*)?|north(ing)?",
    "z": r"z(coord\w*|pos\w*)?",
    "lat": r"lat|\w*latitud\w*",
    "lon": r"lon|lng|long|\w*longitud\w*",
}
_ENDS = "source:target src:dst from:to origin:destination node1:node2 u:v i:j row:col(umn)?"


def has(kind: str, name: str) -> bool:
    """Whether a word of the name is of a kind, such as `TIME`. A bare number is no name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", name)).lower()
    words = re.findall(r"[^\W\d_]+", spaced) or [""]
    return not name.isdigit() and any(re.fullmatch(kind, word) for word in words)


def is_exactly(kind: str, name: str) -> bool:
    """Apart from letter case, punctuation and a unit in brackets."""
    return re.fullmatch(kind, re.sub(r"[(\[].*|[\W_]", "", name.lower())) is not None


def is_label(name: str) -> bool:
    """Whether the column identifies, dates or describes a row, so that it is no quantity."""
    return has(f"{INDEX}|{TIME}|{_KEY}", name) or is_exactly(_LABEL, name)


def ends(names: dict[int, str]) -> list[int]:
    """The columns of an edge's two ends, if the names tell them."""
    for pair in (pair.split(":") for pair in _ENDS.split()):
        # A whole name goes first. After it, "FromNodeId" says "from", but "weight_u" is not "u".
        for matches in (is_exactly, has) if len(pair[0]) > 1 else (is_exactly,):
            first, second = ([k for k, x in names.items() if matches(end, x)] for end in pair)
            second = second[:1] if pair[1] == "j" else second  # as in "i,j,J"
            if len(first) == len(second) == 1 and first != second:
                return first + second
    return []


def axes(names: dict[int, str]) -> dict[str, list[int]]:
    """The columns that could be each axis, of every system of coordinates that is named whole."""
    said = {k: [axis for axis, kind in AXES.items() if has(kind, x)] for k, x in names.items()}
    found = {axis: [k for k in names if said[k] == [axis]] for axis in AXES}
    whole = [x for x in ("x y", "x y z", "lon lat") if all(map(found.get, x.split()))]
    return {axis: found[axis] for system in whole for axis in system.split()}


def are_known(names: list[str]) -> bool:
    return bool(ends(dict(enumerate(names))) or axes(dict(enumerate(names))))


def are_numbered(names: list[str]) -> bool:
    """Whether they are 0, 1, 2…, as pandas calls columns that have no names."""
    return len(names) > 1 and names == [str(column) for column in range(len(names))]
