"""Split a line of text into cells, as people and spreadsheets write them."""

import csv
import re

PADDING = " \t,;\"'"
DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?"
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|[A-Z/0]+!|#+(?=[,;\t]\s*-?\d))")

_NUMBER = re.compile(rf"{DECIMAL}|[-+]?(?:nan|inf|infinity)", re.IGNORECASE)
_QUANTITY = re.compile(r"[-+($€£' ]*[\d.,' ]*\d(?:e[-+]?\d+)?\D*", re.IGNORECASE)
_SPACED_NUMBERS = re.compile(rf"(?<![^\s,;]){DECIMAL} +{DECIMAL}(?![^\s,;])", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_INNER_COMMA = re.compile(r",(?<=\d,)(?=\d)")
_NOT_THOUSANDS = re.compile(r"\d,(?!\d{3}\b)\d|\d{4},\d|\b0,\d")
_NOT_DECIMAL_COMMAS = re.compile(r"\d\.\d|,\d+,\d")
_GROUPED_BY_POINT = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\d.])")
_MISSING = {"", "na", "n/a", "<na>", "nan", "null", "none", "\\n", "?", "-"}
_SUMMARY = re.compile(
    r"((grand |sub)?totals?( edges| rows| weights?)?|sum|count|mean|median|average|avg):?",
    re.IGNORECASE,
)
# A row as a program prints it: "(1, 2)", "[[1 2]", "edges = [(1, 2),".
_BRACKETED = re.compile(r"\s*(?:\w+ *= *)?(?:[a-zA-Z.]+)?[(\[{]+([^()\[\]{}:]+)[)\]}]+[,;\s]*")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_quantity(cell: str) -> bool:
    """Whether a cell is meant as a number, even if it has a unit or a thousands separator."""
    return len(cell) < 99 and _QUANTITY.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or is what some program writes for no value."""
    return cell.lower() in _MISSING or SPREADSHEET_ERROR.match(cell) is not None


def is_summary(cell: str) -> bool:
    """Whether a cell is a label such as "Total"."""
    return _SUMMARY.fullmatch(cell) is not None


def quoted(text: str) -> str:
    """Enough of a line or a cell to find it by."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def separator_of(line: str) -> str | None:
    """The character between a line's cells. None is white space."""
    line = _QUOTED.sub("_", line)
    if ";" in line.strip(PADDING):
        return ";"
    found = next((x for x in ";\t,|" if x in line), None)
    return None if found is None or _SPACED_NUMBERS.search(line) else found


def split(line: str, separator: str | None) -> list[str]:
    """A line's cells, each in its column, the empty ones too."""
    if '"' in line and len(line) < csv.field_size_limit():
        spaced = line if separator else line.replace("\t", " ").strip()
        cells = next(csv.reader([spaced], delimiter=separator or " ", skipinitialspace=True))
    else:
        cells = line.split(separator)
    return [cell.strip().strip(PADDING) for cell in cells]


def without_brackets(lines: list[str]) -> list[str]:
    """Turn `(1, 2),` into `1, 2`, in a file whose rows are written so."""
    if not lines or not _BRACKETED.fullmatch(lines[len(lines) // 2]):
        return lines
    return [row[1] if (row := _BRACKETED.fullmatch(line)) else line for line in lines]


def may_group_by_points(text: str) -> bool:
    """Whether every point could part thousands, as in a German spreadsheet's `a;b;1.200`."""
    rest, count = _GROUPED_BY_POINT.subn("", text) if ";" in text else ("", 0)
    return count > 0 and not re.search(r"\d\.\d", rest)


def with_decimal_points(lines: list[str]) -> list[str]:
    """Turn `1,5;2` into `1.5;2`, if the lines show that their commas can be nothing else."""
    tabular = "\n".join(line for line in lines if ";" in line or "\t" in line)
    if not _NOT_THOUSANDS.search(tabular) or _NOT_DECIMAL_COMMAS.search(tabular):
        return lines
    return [_INNER_COMMA.sub(".", line) if ";" in line or "\t" in line else line for line in lines]
