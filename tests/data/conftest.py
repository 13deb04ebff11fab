import pytest

from duelbudget.readers.options import PreferenceFile
from duelbudget.readers.preferences import read_tally
from duelbudget.support.errors import InputError


@pytest.fixture
def save(tmp_path):
    """Write text or bytes exactly as given, in a folder whose name has a space."""
    folder = tmp_path / "my data"
    folder.mkdir()

    def write(content, name):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """Read preferences from a path, or from the given contents."""

    def run(content, name="votes.csv", **options):
        path = save(content, name) if isinstance(content, str | bytes) else content
        return read_tally(path, PreferenceFile(file=path.name, **options)).preferences()

    return run


@pytest.fixture
def refusal(read):
    """The message with which `read` refuses its arguments."""

    def run(*arguments, **options):
        with pytest.raises(InputError) as caught:
            read(*arguments, **options)
        return str(caught.value)

    return run
