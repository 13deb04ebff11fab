"""Make sure that a data file is in place and has the expected contents."""

from pathlib import Path

from duelbudget.support.errors import InputError
from duelbudget.support.fingerprint import file_digest

TIMEOUT_SECONDS = 30
# Pooch waits 1 second before the first retry, 2 before the second, and so on.
RETRIES = 3
_BUSY = (408, 425, 429)


def ensure_file(path: Path, url: str | None, sha256: str | None) -> None:
    """Check the copy at `path`, or download one if there is none. A copy is never replaced."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if path.exists():
        if sha256 and (found := _digest(path)) != sha256.lower():
            raise InputError(
                f"{path} has SHA-256 {found}, but {sha256} is expected. If the change is meant, "
                "update `sha256`; otherwise move the file away and get a fresh copy."
            )
    elif url and sha256:
        _download(path, url, sha256.lower())
    else:
        raise InputError(f"{path} does not exist. Correct `file`, or give `url` and `sha256`.")


def _digest(path: Path) -> str:
    try:
        return file_digest(path)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _download(path: Path, url: str, sha256: str) -> None:
    """Pooch retries any error of `requests`, and moves a whole download into place atomically."""
    import pooch

    def download_once(url: str, draft: str, store: object) -> None:
        Path(draft).unlink()  # Pooch's own draft could be read by its owner alone
        try:
            pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)(url, draft, store)
        except OSError as error:
            status = getattr(getattr(error, "response", None), "status_code", 500)
            if 400 <= status < 500 and status not in _BUSY:
                raise OSError(str(error)) from error  # a plain OSError is not retried
            raise
        if (found := file_digest(Path(draft))) != sha256:
            raise OSError(f"it has SHA-256 {found}, but {sha256} is expected, so it was not kept")

    store = pooch.Pooch(
        path.parent.resolve(),
        base_url="",
        registry={path.name: sha256},
        urls={path.name: url},
        retry_if_failed=RETRIES,
    )
    try:
        store.fetch(path.name, downloader=download_once)
    except OSError as error:  # the errors of `requests` are OSErrors too
        raise InputError(
            f"{path.name} could not be downloaded from {url} ({error}). "
            f"Check `url`, `sha256` and the network, or put a copy at {path}."
        ) from error
