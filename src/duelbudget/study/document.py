"""Reading a study's YAML, with bounded size, no guessed types and a line number for every key."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import yaml
from pydantic import ValidationError
from yaml.reader import ReaderError

from duelbudget.support import limits
from duelbudget.support.errors import InputError, KeyedError

Place = tuple[str | int, ...]

_INTEGER = re.compile(r"[-+]?(0|[1-9](_?\d)*)")
_REAL = re.compile(r"[-+]?((0|[1-9](_?\d)*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_WORDS: dict[str, Any] = {"true": True, "false": False, "null": None, "~": None, "": None}
_WORDS |= {".nan": float("nan"), ".inf": float("inf"), "-.inf": float("-inf")}
# Under these keys, values such as 1.10 and true are names, and stay as they were typed.
_NAME_LISTS = {"arms", "columns", "columns_y", "instances", "policies"}
_NAME_KEYS = {"sha256", "file"}
_CAPTIONS = {"description", "title", "focus"}
# So does everything under these keys of a source, since it is compared with a table's cells.
_CELL_KEYS = {"where", "swapped_where", "rename", "add_columns"}
_SOURCES = ("preferences", "costs", "features")
_DATA_SUFFIXES = {
    *(".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".parquet", ".pq", ".npy", ".npz", ".soc", ".soi", ".toc", ".toi"),
}
_PASTED = {  # what editors and web pages leave in a study, where YAML's own error misleads
    rb"^ *\t+[^\s#]": "is indented with a tab. Use spaces.",
    rb"(^ *|:)\xc2\xa0": "has a no-break space. Use a plain one.",
    rb"^```": "is a Markdown fence. Remove it.",
}
_FOR_DATA = (
    "A study is a YAML file, which `duelbudget init` writes. It names votes or a matrix as in "
    "`preferences: {file: votes.csv}`, and costs under `costs`."
)


@dataclass(eq=False)
class Document:
    """A study before it is validated, with the line on which each key stands."""

    path: Path
    data: Any
    lines: dict[Place, int]
    # A study in memory holds its DataFrames and classes here, by the names that `data` gives them.
    objects: dict[str, Any] = field(default_factory=dict)

    def error(self, place: Place, message: str) -> InputError:
        """An error that names the file, the line and the key."""
        known = [place[:length] for length in range(len(place) + 1) if place[:length] in self.lines]
        line = f", line {self.lines[known[-1]]}" if known else ""
        key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
        return InputError(f"{self.path}{line}{', ' if key else ''}{key[1:]}: {message}")

    @contextmanager
    def at(self, *place: str | int) -> Iterator[None]:
        """Report an error inside the block at this place in the file."""
        try:
            yield
        except (ValidationError, InputError) as failure:
            inner, message = explain(failure)
            raise self.error((*place, *inner), message) from None


@contextmanager
def within(*place: str | int) -> Iterator[None]:
    """Put these keys in front of the place of an error that is raised inside the block."""
    try:
        yield
    except (ValidationError, InputError) as failure:
        inner, message = explain(failure)
        raise KeyedError(cast(str, place[0]), message, *place[1:], *inner) from None


def explain(failure: ValidationError | InputError) -> tuple[Place, str]:
    """Where a fault lies within its section, and what it is."""
    if isinstance(failure, InputError):
        return (failure.place if isinstance(failure, KeyedError) else ()), str(failure)
    first = failure.errors()[0]
    cause = first.get("ctx", {}).get("error")
    inner = (*first["loc"], *cause.place) if isinstance(cause, KeyedError) else first["loc"]
    if first["type"] == "missing":
        return inner, "this key is missing. Add it."
    if cause:
        return inner, str(cause)
    if first["type"] == "too_short":
        return inner, f"it has too few entries. Give at least {first['ctx']['min_length']:,}."
    if first["type"] == "too_long":
        return inner, f"it has too many entries. Give at most {first['ctx']['max_length']:,}."
    message = first["msg"].replace("Input", "it").replace("tuple", "list")
    return inner, f"{message}, not {first['input']!r:.60}."


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            content = file.read(limits.STUDY_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a study file.") from None
    _refuse_other_files(path, content)
    try:
        events = yaml.parse(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        document = _Builder(path, events).document()
    except (yaml.MarkedYAMLError, ReaderError) as error:
        if b"\0" in content and path.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"{path} is a binary file, not a study. {_FOR_DATA}") from None
        raise InputError(f"{path}{_yaml_fault(error, content)}") from None
    if not isinstance(document.data, dict | None):
        raise InputError(f"{path} is not a study: it has no `key: value` pairs. {_FOR_DATA}")
    return document


def _yaml_fault(error: yaml.MarkedYAMLError | ReaderError, content: bytes) -> str:
    """The line, the cause and the fix."""
    if isinstance(error, ReaderError):
        number = content[: error.position].count(b"\n") + 1
        return f", line {number}: this is not UTF-8 text ({error.reason}). Save it as plain UTF-8."
    where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
    start = f"{where}: this is not valid YAML ({error.problem})."
    for number, line in enumerate(content.splitlines(), 1):
        for pattern, advice in _PASTED.items():
            if re.search(pattern, line):
                return f"{start} Line {number} {advice}"
    return (
        f"{start} Check the indentation and brackets, and put quotes around names that contain "
        "punctuation."
    )


def _refuse_other_files(path: Path, content: bytes) -> None:
    if content.startswith(b"SQLite format 3\0"):
        name = shlex.quote(str(path))
        raise InputError(
            f"{path} is an SQLite database, such as a campaign's file, and not a study. For a "
            f"campaign's answer, run `duelbudget campaign recommend {name}`. To study its votes, "
            f"run `duelbudget campaign export {name} --format csv > votes.csv`, and name that "
            "file in a study, which `duelbudget init` writes."
        )
    if path.suffix.lower() in _DATA_SUFFIXES:
        raise InputError(f"{path} is a data file, not a study. {_FOR_DATA}")
    if len(content) > limits.STUDY_BYTES:
        raise InputError(
            f"{path} is larger than a study may be, {limits.STUDY_BYTES:,} bytes. Keep matrices "
            "and votes in files of their own, and name those in the study."
        )


def read_value(text: str) -> Any:
    """A value typed on the command line, read as it would be in a study file."""
    try:
        return _Builder(Path("the command"), yaml.parse(text.replace(";", ","))).document().data
    except yaml.YAMLError:
        return text


class _Builder:
    """Builds values from parser events, because PyYAML's own loader reads `no` as false, `007` as
    7 and `1e6` as text, lets a repeated key win silently, and expands aliases without limit."""

    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self.result = Document(path, None, {})
        self.events = events
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.nodes = 0

    def document(self) -> Document:
        documents = 0
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                documents += 1
                if documents > 1:
                    raise self.refuse(event, "a second YAML document starts here. Keep one.")
                self.result.data = self.value(next(self.events), (), _scalar)
        return self.result

    def refuse(self, event: Any, message: str) -> InputError:
        return InputError(f"{self.result.path}, line {event.start_mark.line + 1}: {message}")

    def value(self, event: Any, place: Place, read: Callable[[str], Any]) -> Any:
        before = self.nodes
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.refuse(event, f"*{event.anchor} needs a finished &anchor above it.")
            value, size = self.anchors[str(event.anchor)]
            self.count(event, size, place)
            return value
        self.count(event, 1, place)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self.refuse(event, f"the YAML tag {event.tag} is not supported. Remove it.")
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else read(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value, read_item = [], _reader_at((*place, 0))
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                value.append(self.value(item, (*place, len(value)), read_item))
        else:
            value = self.mapping(place)
        if event.anchor:
            self.anchors[event.anchor] = value, self.nodes - before
        return value

    def mapping(self, place: Place) -> dict[str, Any]:
        own: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self.refuse(event, "a key must be plain text. Put quotes around it.")
            key = event.value
            if key in own:
                raise self.refuse(event, f"the key {key!r} is given twice. Keep one.")
            self.result.lines[(*place, key)] = event.start_mark.line + 1 if event.start_mark else 0
            own[key] = self.value(next(self.events), (*place, key), _reader_at((*place, key)))
        if "generator" in own and isinstance(own.get("arms"), list):  # counts, and not names
            own["arms"] = [_scalar(v) if isinstance(v, str) else v for v in own["arms"]]
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self.result.error((*place, "<<"), "only a mapping can be merged.")
            own = other | own
        return own

    def count(self, event: Any, nodes: int, place: Place) -> None:
        self.nodes += nodes
        if self.nodes > limits.YAML_NODES or len(place) > limits.YAML_DEPTH:
            raise self.refuse(
                event,
                f"the study expands past the limit of {limits.YAML_NODES:,} values or "
                f"{limits.YAML_DEPTH} levels. Use fewer aliases, or move matrices to files.",
            )


def _reader_at(place: Place) -> Callable[[str], Any]:
    """How a value without quotes is read there: as a name, as a table's cell, or by its looks."""
    if place[0] == "instances" and any(
        key in _CELL_KEYS and (place[i - 1] in _SOURCES or place[i - 2] == "by_resource")
        for i, key in enumerate(place[3:], 3)
    ):
        return _cell
    match place:
        case ("instances", *_, "mean" | "mean_y", _):  # an arm may have any name
            return _scalar
        case ("instances" | "policies", *_, key) if key in _CAPTIONS:  # a parameter
            return _scalar
        case (*_, key) if key in _NAME_KEYS or key in _CAPTIONS:
            return str
        case (*_, key, int()) if key in _NAME_LISTS:
            return str
        case (*_, "phases", _, "name") | ("tune_on", int()) | ("subtotals", _, int()):
            return str
    return _scalar


def _cell(text: str) -> str | None:
    return None if text in ("null", "~", "") else text


def _scalar(text: str) -> Any:
    if len(text) > 400:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text):
        number = float(text)
        return int(number) if "e" in text.lower() and number.is_integer() else number
    return _WORDS.get(text.lower(), text)
