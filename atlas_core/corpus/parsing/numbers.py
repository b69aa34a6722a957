"""Parses numbers and points, with decimal commas, Unicode minus signs and common separators."""

import re
import unicodedata

from atlas_core.arrays import Point

# Maps hyphens, dashes and minus signs to "-", and deletes zero-width characters.
ASCII_TRANSLATION = str.maketrans(
    dict.fromkeys("‐‑‒–—―−﹣－˗", "-") | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff")
)
NUMBER = re.compile(r"[-+]?(?:\d{1,20}(?:[.,]\d{0,30})?|[.,]\d{1,30})(?:[eE][-+]?\d{1,2})?", re.ASCII)
THOUSANDS = re.compile(r"\d[,.'\s]\d{3}(?:[.,]00?)?")
DETACHED_SIGN = re.compile(r"(?:^|(?<=[\t,;=(\[]))( ?[-+]) (?=\d)")
AXIS_LABEL = re.compile(r"\b([xyz])\s?[=:]\s?", re.IGNORECASE)
UNIT = re.compile(r" ?mm\b")
MAX_POINT_LENGTH = 200


def parse_number(cell: object) -> float | None:
    """Return the finite number in `cell`, or None.

    >>> parse_number("−4,5"), parse_number("_38"), parse_number("NaN")
    (-4.5, None, None)
    """
    if isinstance(cell, bool) or not isinstance(cell, str | int | float):
        return None
    if isinstance(cell, str) and not NUMBER.fullmatch(cell):
        if len(cell) > MAX_POINT_LENGTH:
            return None
        cell = UNIT.sub("", _normalize_numeric_text(cell).removeprefix("'"))
        if not NUMBER.fullmatch(cell):
            return None
    number = float(cell.replace(",", ".")) if isinstance(cell, str) else cell
    return float(number) if abs(number) < 1e30 else None


def parse_count(cell: object) -> int:
    """Return the positive integer in `cell`, or 0."""
    if isinstance(cell, str) and len(cell) < 4 and (not cell or (cell.isascii() and cell.isdigit())):
        return int(cell or 0)
    if isinstance(cell, str) and THOUSANDS.fullmatch(cell):
        cell = "".join(re.findall(r"\d+", cell)[:2])
    number = parse_number(cell)
    return int(number) if number is not None and 0 < number < 1e9 and number.is_integer() else 0


def parse_sample_size(sizes: object) -> int:
    """Return the subject count in `sizes`, which is a number or a NIMADS list of group sizes."""
    return parse_count(sum(map(parse_count, sizes)) if isinstance(sizes, list) else sizes)


def parse_point_cells(x: object, y: object, z: object) -> Point | None:
    a, b, c = parse_number(x), parse_number(y), parse_number(z)
    return None if a is None or b is None or c is None else (a, b, c)


def parse_point_text(text: str) -> Point | None:
    """Return the point in `text`, or None unless it consists of exactly three numbers.

    >>> list(map(parse_point_text, ["(−42, 20, 14)", "-42,5 20 14", "-42,5,20,14", "42, 20"]))
    [(-42.0, 20.0, 14.0), (-42.5, 20.0, 14.0), None, None]
    """
    parts = text.split(maxsplit=3)
    if len(parts) == 3 and "," not in text and (point := parse_point_cells(*parts)):
        return point
    if len(text) > MAX_POINT_LENGTH or text.lstrip().startswith("- "):  # a possible list bullet
        return None
    text = UNIT.sub("", _normalize_numeric_text(text)).strip("()[]{}<>\"' \t\n,;")
    axes = "".join(AXIS_LABEL.findall(text)).lower()
    if axes and sorted(axes) != ["x", "y", "z"]:
        return None
    text = AXIS_LABEL.sub(" ", text).replace('","', ";").replace('"', "").strip()
    # A comma between digits is a decimal mark only if something else separates the three numbers.
    parts = re.split(r"\s*[;/|]\s*|\s*,\s+|\s+,?", text)
    if len(parts) == 1 or (len(parts) == 2 and re.search(r",\s|\s,", text)):
        parts = re.split(r"\s*,\s*", text)
    if len(parts) != 3 or ("." in text and any("," in part for part in parts)):
        return None
    return parse_point_cells(*(parts[(axes or "xyz").index(axis)] for axis in "xyz"))


def _normalize_numeric_text(text: str) -> str:
    # Only spaces and full-width forms are normalized: a superscript is a footnote mark, not a digit.
    text = re.sub(r"[^\S\t\n]|[！-～]", lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return DETACHED_SIGN.sub(r"\1", text.replace("− ", "−").translate(ASCII_TRANSLATION).strip())
