"""The text of a cell: how a stored value becomes it, and how it is tidied and compared."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal

import numpy as np

# Marks on cells with no usable value. No real text holds these noncharacters; `tidy` removes them.
UNSAVED_FORMULA = "\ufdd0"
_NOT_A_NUMBER = "\ufdd1"
_NESTED = "\ufdd2"
UNREADABLE = "\ufdd3"  # followed by the reason
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\u200b\ufeff\ufdd0-\ufdd3]")

FORMULA_ADVICE = "Open the workbook in a spreadsheet program and save it, which stores the values."
_SPREADSHEET_ERROR = re.compile(
    r"#(N/A|NV|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|ERROR!)|Err:5\d\d", re.IGNORECASE
)
_TOTALS = {"total", "totals", "grandtotal", "sum"}
_STATISTICS = {"mean", "average", "avg", "median"}
_MISSING = {"", "-", "--", "–", "—", "na", "<na>", "n/a", "#n/a", "nan", "nat", "null", "none"}


def as_text(value: object) -> str:
    """A number has the fewest digits that its own type reads back: a float32 0.7 is "0.7"."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, (float, np.floating, Decimal)):
        if not math.isfinite(value):
            return _NOT_A_NUMBER + ("NaN" if math.isnan(value) else str(value))
        return str(int(value)) if value == int(value) else str(value)
    if isinstance(value, dict | list):
        return _NESTED + json.dumps(value, default=str, ensure_ascii=False)
    return "" if value is None else str(value)


def is_missing(text: str) -> bool:
    """Whether this is a usual way to leave out a number or a date. As a name, it is a name."""
    return text.strip().lstrip(_NOT_A_NUMBER).casefold() in _MISSING


def is_nested(text: str) -> bool:
    return text.startswith(_NESTED)


def is_no_name(text: str) -> bool:
    """Whether a program left this where a name should be: NaN, #N/A, or a list or an object."""
    marked = text.startswith((_NOT_A_NUMBER, _NESTED, UNREADABLE))
    return marked or bool(_SPREADSHEET_ERROR.fullmatch(text.strip()))


def holding(text: str) -> str:
    """The end of a sentence that says what a cell holds."""
    if text == UNSAVED_FORMULA:
        return "holds a formula with no saved value"
    if text.startswith(UNREADABLE):
        return f"is in a part that cannot be read ({tidy(text)[:200]})"
    if is_nested(text):
        return f"holds the nested value {tidy(text)[:80]}"
    return f"holds {tidy(text)[:80]!r}" if tidy(text) else "is empty"


def tidy(text: str) -> str:
    """Remove what nobody can see: padding, marks, no-break spaces and decomposed accents."""
    if not (text.isascii() and text.isprintable()):
        text = text.replace("\xa0", " ").replace("\u202f", " ")
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    text = text.strip()
    # A spreadsheet does not show the apostrophe that keeps a name from running as a formula.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def key(text: str) -> str:
    """Letters and digits only, so that "Model A" and "model_a" are one word."""
    return re.sub(r"[\W_]+", "", tidy(text).casefold())


def likeness(name: str) -> str:
    """The same for names that differ only in case, spacing, letter width or a last full stop."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def lookalikes(names: Iterable[str], fold: Callable[[str], str] = likeness) -> list[list[str]]:
    """The groups of two or more names that `fold` makes equal."""
    groups = defaultdict(list)
    for name in names:
        groups[fold(name)].append(name)
    return [group for group in groups.values() if len(group) > 1]


def words(text: str) -> list[str]:
    """The words and numbers of a column's name, in lower case: "costA_2" has cost, a and 2."""
    return [word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", text)]


def is_total(text: str) -> bool:
    return key(text) in _TOTALS


def may_be_subtotal(text: str) -> bool:
    """pandas calls its margins "All". Only the sums can tell one from an arm or a prompt."""
    return is_total(text) or key(text) == "all"


def is_summary(text: str) -> bool:
    """Whether this labels totals or averages, as "Total" and "Mean rank" do."""
    return is_total(text) or key(text).removesuffix("rank").removesuffix("rating") in _STATISTICS


def natural(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts "arm 2" before "arm 10"."""
    parts = re.split("([0-9]+)", name.casefold())
    digits = [part.lstrip("0") for part in parts]
    return [(len(digits[i]), digits[i]) if i % 2 else part for i, part in enumerate(parts)], name


def matching(header: Sequence[str], name: str) -> list[int]:
    """The columns called `name`, or failing that, those that differ only in case and spacing."""
    exact = [i for i, cell in enumerate(header) if cell == tidy(name)]
    return exact or [i for i, cell in enumerate(header) if key(cell) == key(name) != ""]
