"""What the name of a table's column says of it."""

import re

WEIGHT = r"w|weights?|value|cost"
COUPLING = r"bias(es)?|couplings?|coef\w*|quadratic|[jq](ij)?"
FIELD = r"hi?|linear|fields?"
INDEX = r"|unnamed|index|idx"
TIME = r"\w*time(stamps?|set|s)?|ts?|dates?|years?|months?|days?|hours?|epoch|created|updated"
KEY = r"(edge|row|node|link|object|[efgou]|[gu]u)?ids?|keys?"
AMOUNT = r"counts?|freq\w*|scores?|dist(ance)?|length|km|amount|strength|capacity|flow|rating"
AXES = {
    "x": r"x(coord\w*|pos\w*)?|east(ing)?",
    "y": r"y(coord\w*|pos\w*)?|north(ing)?",
    "z": r"z(coord\w*|pos\w*)?",
    "lat": r"lat|\w*latitud\w*",
    "lon": r"lon|lng|long|\w*longitud\w*",
}
_LABEL = r"(row|edge|line|)(no|nr|num|number)|row|level\d|label|name|node|city|type|notes?|remarks?"
_LONG_ENDS = (
    "source:target src:dst from:to origin:destination row:col(umn)? "
    "(node|vertex)[1a]:(node|vertex)[2b] level0:level1"
)


def has(kind: str, name: str) -> bool:
    """Whether a word of the name is of a kind, such as `TIME`. A bare number is no name."""
    return any(re.fullmatch(kind, word) for word in _words(name))


def is_exactly(kind: str, name: str) -> bool:
    """Apart from letter case, punctuation and a unit in brackets."""
    return re.fullmatch(kind, re.sub(r"[(\[].*|[\W_]", "", name.lower())) is not None


def names_a_weight(name: str) -> bool:
    return is_exactly(f"(edge)?({WEIGHT}|{COUPLING})", name)


def names_an_end(name: str) -> bool:
    """Whether it is a word such as "source", which is hardly ever the name of a vertex."""
    return is_exactly(re.sub("[ :]", "|", _LONG_ENDS), name)


def is_label(name: str) -> bool:
    """Whether the column identifies, dates or describes a row, so that it is no quantity."""
    return has(f"{INDEX}|{TIME}|{KEY}", name) or is_exactly(_LABEL, name)


def mentions_degrees(text: str) -> bool:
    kind = f"deg(rees?)?|{AXES['lat']}|{AXES['lon']}"
    return "°" in text or has(kind, re.sub(r"[(\[]", " ", text))


def ends(names: dict[int, str]) -> list[int]:
    """The columns of an edge's two ends, if the names tell them."""
    for pair in (pair.split(":") for pair in f"{_LONG_ENDS} u:v i:j".split()):
        # A whole name goes first. After it, "FromNodeId" says "from", but "weight_u" is not "u".
        for matches in (is_exactly, has) if len(pair[0]) > 1 else (is_exactly,):
            first, second = ([k for k, x in names.items() if matches(end, x)] for end in pair)
            second = second[:1] if pair[1] == "j" else second  # as in "i,j,J"
            if len(first) == len(second) == 1 and first != second:
                return first + second
    return []


def axes(names: dict[int, str]) -> dict[str, list[int]]:
    """The columns that could be each axis, of every system of coordinates that is named whole."""
    said = {k: _axes_of(name) for k, name in names.items()}
    found = {axis: [k for k in names if said[k] == [axis]] for axis in AXES}
    # A third axis is named as the first is: "pos_z" goes with "pos_x", but "z_score" not with "x".
    forms = [[x for x in _words(names[k]) if not has(AXES["x"], x)] for k in found["x"]]
    found["z"] = [
        k for k in found["z"] if [x for x in _words(names[k]) if not has(AXES["z"], x)] in forms
    ]
    whole = [x for x in ("x y", "x y z", "lon lat") if all(map(found.get, x.split()))]
    return {axis: found[axis] for system in whole for axis in system.split()}


def are_known(names: list[str]) -> bool:
    return bool(ends(dict(enumerate(names))) or axes(dict(enumerate(names))))


def are_numbered(names: list[str], first: int = 0) -> bool:
    """Whether they are 0, 1, 2…, as pandas calls columns that have no names."""
    return len(names) > 1 and names == [str(first + column) for column in range(len(names))]


def are_consecutive(first: str, second: str) -> bool:
    """Such as "word1" and "word2", or "a" and "b"."""
    one, other = (re.sub(r"\W+$", "", name) or " " for name in (first, second))
    return one[:-1] == other[:-1] and ord(other[-1]) - ord(one[-1]) == 1


def end_alike(first: str, second: str) -> bool:
    """Such as "home_team" and "away_team"."""
    return _words(first)[1:] == _words(second)[1:] != []


def _words(name: str) -> list[str]:
    """Without a unit, as in "length (km)" or "calls_per_day". No name at all is one empty word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    words = re.findall(
        r"[^\W\d]+", re.sub(r"[(\[].*|(?:\bper\b|/) *(?:time|[dhmy]\w*)", "", spaced)
    )
    return words or ([""] if re.fullmatch(r"#?|\.\.\.\d+", name) else [])


def _axes_of(name: str) -> list[str]:
    """Degrees go first, even in brackets, as in "x (lon)"."""
    degrees = [axis for axis in ("lat", "lon") if has(AXES[axis], re.sub(r"[(\[]", " ", name))]
    return degrees or [axis for axis in "xyz" if has(AXES[axis], name)]
