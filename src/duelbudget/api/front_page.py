"""index.html, which lists the finished studies of a results folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from duelbudget.pipeline.layout import LAYOUT, PLAN
from duelbudget.report.page import Headline, render_front_page
from duelbudget.study.design import label_order
from duelbudget.support.files import read_json, write_text
from duelbudget.support.fingerprint import digest, digest_if_present

FRONT_PAGE, HEADLINE = "index.html", "store/headline.json"
# The last line holds a hash of the rest, so a page that someone has edited counts as theirs.
SIGNATURE = "\n<!-- duelbudget "
EDITED = "Its study file has changed since these results were made. Run it again."
OTHER_RELEASE = "Another release made these results. Run the study again to see its finding here."


def write_front_page(results: Path) -> None:
    """Bring the page up to date, unless the file of that name is the user's own."""
    # Another run may change the folder or the page meanwhile, so whoever writes looks again.
    while text := _new_text(results):
        write_text(results / FRONT_PAGE, text)


def is_outdated(results: Path) -> bool:
    return bool(_new_text(results))


def is_users_own(page: Path) -> bool:
    if not os.path.lexists(page):
        return False
    text = _read(page)
    return page.is_symlink() or text != _signed(text.rpartition(SIGNATURE)[0])


def where_to_start(results: Path) -> str:
    """The last line of a run."""
    page = results / FRONT_PAGE
    if is_users_own(page):
        return f"{page} is your own, so no front page was written. Open {results}/*/report.html"
    return f"The front page is {page}"


def _new_text(results: Path) -> str | None:
    page = results / FRONT_PAGE
    studies = list(_finished_studies(results))
    if is_users_own(page) or not (studies or page.exists()):
        return None
    text = _signed(render_front_page(studies))
    return None if text == _read(page) else text


def _finished_studies(results: Path) -> Iterator[tuple[str, Headline]]:
    """A run withdraws a stale report before anything else, so one that is there is finished."""
    folders = (report.parent for report in results.glob("*/report.html"))
    for folder in sorted(folders, key=lambda folder: label_order(folder.name)):
        # A folder that the user made, or has damaged, must not fail another study's run.
        with suppress(OSError, LookupError, TypeError, UnicodeEncodeError):
            folder.name.encode()
            yield folder.name, _headline(folder)


def _headline(folder: Path) -> Headline:
    plan, saved = read_json(folder / PLAN), read_json(folder / HEADLINE)
    description = read_json(folder / "manifest.json")["study"]["description"]
    if not (saved and plan and "layout" in plan and plan["layout"] == LAYOUT):
        return Headline(description, caution=OTHER_RELEASE)
    study_file = Path(os.path.normpath(folder.resolve() / plan["study"]))
    if digest_if_present(study_file) not in (None, saved["study_sha256"]):
        return Headline(description, caution=EDITED)
    return Headline.from_json(saved["headline"])


def _signed(text: str) -> str:
    return f"{text}{SIGNATURE}{digest(text)} -->\n"


def _read(page: Path) -> str:
    try:
        return page.read_bytes().decode(errors="replace")
    except OSError:
        return ""
