"""Checking a `style`, at the top of a study or in a figure's entry. See docs/figures.md.

Matplotlib is slow to import, so it is asked only about the keys that need it.
"""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from duelbudget.study.document import within
from duelbudget.study.full_names import FULL_NAMES
from duelbudget.study.inputs import Inputs
from duelbudget.support.errors import InputError, KeyedError, suggest
from duelbudget.support.mathematics import pieces_of
from duelbudget.support.schema import NestedSection, Real, Whole

Inches = Annotated[Real, Field(ge=1, le=40)]
Count = Annotated[Whole, Field(ge=1, le=12)]
Scale = Literal["linear", "log", "symlog"]
Limits = tuple[Real | None, Real | None]
Dash = Literal["solid", "dashed", "dotted", "dash_dot"]
Marker = Literal["o", "s", "D", "d", "^", "v", "<", ">", "P", "X", "*", "+", "x", "none"]

MOST_DPI = 1200
_BY_POLICY = ("colours", "dashes", "markers", "legend_order")
_SETTING = re.compile(r'(?:[^#"]|"[^"]*")*')  # a line of a style file, up to any comment


def _hexadecimal(colour: Any) -> str:
    if not isinstance(colour, str):
        raise InputError('give a colour in quotes, as in "#0072B2". A bare # starts a comment.')
    if re.fullmatch("#[0-9a-fA-F]{6}", colour):
        return colour
    from matplotlib.colors import CSS4_COLORS, is_color_like, to_hex

    if not is_color_like(colour):
        hint = suggest(colour, CSS4_COLORS, most=4)
        raise InputError(f'{colour!r} is no colour. Give a name, or one like "#0072B2". {hint}')
    return to_hex(colour)


def _display_name(name: str) -> str:
    if re.search("[\x00-\x09\x0b-\x1f]", name):
        raise InputError(
            f"{name!r} holds a control character. Between double quotes a backslash starts an "
            "escape, so put mathematics between single quotes."
        )
    for formula in pieces_of(name)[1::2]:
        from matplotlib.mathtext import MathTextParser

        try:
            if not formula.strip() or "\n" in formula:
                raise ValueError("It is empty, or runs over a line break")
            MathTextParser("path").parse(f"${formula}$")
        except (ValueError, RecursionError) as error:
            cause = str(error).strip().splitlines()[-1].rpartition("Exception: ")[2]
            raise InputError(
                f"Matplotlib cannot set the mathematics ${formula}$. {cause.split('  (at')[0]}. "
                r"For a dollar sign, write \$."
            ) from None
    return name


def _installed(*families: str) -> str:
    from duelbudget.study.typefaces import first_installed

    return first_installed(families)


def _rising(limits: Limits) -> Limits:
    low, high = limits
    if low is not None and high is not None and low >= high:
        raise InputError("give [low, high], with low below high.")
    return limits


Colour = Annotated[str, BeforeValidator(_hexadecimal)]
DisplayName = Annotated[str, AfterValidator(_display_name)]


class StyleSection(NestedSection):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    file: str | None = None
    width: Inches | None = None
    height: Inches | None = None
    columns: Count | None = None
    font: Annotated[str, AfterValidator(lambda font: font and _installed(font))] | None = None
    font_size: Annotated[Real, Field(ge=4, le=40)] | None = None
    math_font: Literal["cm", "dejavusans", "dejavuserif", "stix", "stixsans"] | None = None
    names: dict[str, DisplayName] = Field(default_factory=dict)
    full_names: bool = False
    colours: dict[str, Colour] = Field(default_factory=dict)
    dashes: dict[str, Dash] = Field(default_factory=dict)
    markers: dict[str, Marker] = Field(default_factory=dict)
    x_scale: Scale | None = None
    y_scale: Scale | None = None
    x_limits: Annotated[Limits, AfterValidator(_rising)] | None = None
    y_limits: Annotated[Limits, AfterValidator(_rising)] | None = None
    share_y: bool = False
    legend: bool = True
    legend_columns: Count | None = None
    legend_order: list[str] = Field(default_factory=list)

    def over(
        self, outer: dict[str, Any], policies: Collection[str], inputs: Inputs
    ) -> dict[str, Any]:
        """Its keys laid over the `outer` style. A style file's are under `settings`."""
        own = self.model_dump(mode="json", exclude_unset=True)
        for key in _BY_POLICY:
            for label in own.get(key, ()):
                if label not in policies:
                    advice = suggest(label, policies)
                    raise KeyedError(key, f"there is no policy {label!r}. {advice}")
        if "file" in own:
            with within("file"):
                file = own.pop("file")
                own["settings"] = {} if file is None else _read_settings(file, inputs)
        if "full_names" in own:
            full = {label: FULL_NAMES[label] for label in policies if label in FULL_NAMES}
            given = {k: name for k, name in outer.get("names", {}).items() if name != full.get(k)}
            outer = outer | {"names": full | given if self.full_names else given}
        for key in own.keys() & outer.keys() & {"names", "colours", "dashes", "markers"}:
            own[key] = outer[key] | own[key]
        _check_whole(outer | own, policies)
        return outer | own


def _check_whole(style: dict[str, Any], policies: Collection[str]) -> None:
    for axis in "xy":
        limits = [limit for limit in style.get(f"{axis}_limits") or () if limit is not None]
        if style.get(f"{axis}_scale") == "log" and min(limits, default=1) <= 0:
            raise KeyedError(f"{axis}_limits", "a log axis needs limits above 0.")
    shown: dict[str, str] = {}
    for label in policies:
        name = style.get("names", {}).get(label, label)
        if shown.setdefault(name, label) != label:
            message = f"{shown[name]!r} and {label!r} would both be shown as {name!r}. Change one."
            raise KeyedError("names", message)


def _read_settings(file: str, inputs: Inputs) -> dict[str, str]:
    """Matplotlib's own reader would skip a bad line with no more than a note in a log."""
    from matplotlib import RcParams, rcParamsDefault

    path = inputs.folder / file
    if not inputs.note_file(path.absolute()):
        raise InputError(f"there is no file {path}. Paths start at the study file.")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as that.") from None
    settings: dict[str, str] = {}
    checked: Any = RcParams()
    for number, line in enumerate(lines, 1):
        found = _SETTING.match(line)
        key, colon, value = (part.strip() for part in (found[0] if found else "").partition(":"))
        place = f"{path.name}, line {number}"
        if not (key or colon):
            continue
        if not colon:
            raise InputError(f"{place}: expected `setting: value`.")
        if key not in rcParamsDefault:
            hint = suggest(key, rcParamsDefault.keys(), most=4)
            raise InputError(f"{place}: Matplotlib has no setting {key!r}. {hint}")
        settings[key] = value[1:-1] if re.fullmatch('".*"', value) else value
        try:
            checked.update({key: settings[key]})
        except ValueError as error:
            raise InputError(f"{place}: {str(error).rstrip('.')}.") from None
    if checked.get("text.usetex"):
        raise InputError(
            f"{path.name} sets text.usetex, which would run labels through LaTeX. Remove it. "
            "Mathematics in `names` needs no LaTeX."
        )
    for key, value in checked.items():
        if key.endswith(".dpi") and value != "figure" and not 10 <= value <= MOST_DPI:
            raise InputError(f"{path.name}: {key} must be from 10 to {MOST_DPI}.")
    if any(key in checked for key in ("font.family", "font.sans-serif")):
        listed = dict(checked.items())
        families = listed.get("font.family", ["sans-serif"])
        choices = [name for each in families for name in listed.get(f"font.{each}", [each])]
        settings["font.family"] = _installed(*choices)
    return settings
