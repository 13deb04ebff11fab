"""The fonts that are installed. Import this only when needed, since it loads Matplotlib."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache

from matplotlib.font_manager import (
    FontEntry,
    FontProperties,
    findSystemFonts,
    fontManager,
    get_font,
)

from duelbudget.support.errors import InputError, suggest

# These ship with Matplotlib, so every machine draws them alike.
GENERIC = {"sans-serif": "DejaVu Sans", "serif": "DejaVu Serif", "monospace": "DejaVu Sans Mono"}
REGULAR = 400, 500, "normal", "regular"  # weights


@cache
def installed_fonts() -> list[FontEntry]:
    """Matplotlib lists the fonts once, and would never notice one that was installed later."""
    listed = {entry.fname for entry in fontManager.ttflist}
    for path in sorted(set(findSystemFonts()) - listed):
        with suppress(OSError, RuntimeError):  # a bitmap font, or a damaged one
            fontManager.addfont(path)
    return list(fontManager.ttflist)


def first_installed(families: Sequence[str]) -> str:
    """The first of these families that is installed, spelt as its font spells it."""
    known = {entry.name.casefold(): entry.name for entry in installed_fonts()} | GENERIC
    for family in families:
        if family.casefold() in known:
            return known[family.casefold()]
    raise InputError(
        f"no font {families[0]!r} is installed. 'STIXGeneral', which is like Times, always is. "
        f"{suggest(families[0], sorted(set(known.values())), most=8)}"
    )


def fonts_with(characters: Collection[int]) -> list[str]:
    """Few installed families that between them have as many of these characters as any do."""
    held = {}
    for font in installed_fonts():
        if font.style == "normal" and font.weight in REGULAR and "Last Resort" not in font.name:
            with suppress(OSError, RuntimeError, ValueError):  # it has gone, or is damaged
                held[font.name] = get_font(font.fname).get_charmap().keys() & characters
    # Of those that have as many, take one that a PDF embeds well, and that is like the usual font.
    useful = sorted(filter(held.get, held), key=lambda n: (not is_truetype(n), "Sans" not in n, n))
    chosen, missing = [], set(characters)
    for name in sorted(useful, key=lambda name: -len(held[name])):
        if held[name] & missing:
            chosen.append(name)
            missing -= held[name]
    return chosen


@cache
def is_truetype(family: str) -> bool:
    from fontTools.ttLib import TTFont  # type: ignore[import-untyped]

    installed_fonts()  # which tells Matplotlib of any that are new
    file = fontManager.findfont(FontProperties(family=[family]), fallback_to_default=False)
    with TTFont(file, fontNumber=0, lazy=True) as font:
        return "glyf" in font
