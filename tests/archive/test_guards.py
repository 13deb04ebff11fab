"""Archives and files that are refused, none of which gets as far as a run."""

import json
import stat
import tempfile
import zipfile

import openpyxl
import pytest
from archives import INDEX, forged, write_zip

from duelbudget.api.archive import index as archive_format
from duelbudget.api.archive.anonymity import findings, name_clues, path_clues
from duelbudget.api.archive.differences import table_differences
from duelbudget.api.archive.gathering import Gathered
from duelbudget.api.archive.packing import pack
from duelbudget.api.archive.verifying import verify
from duelbudget.pipeline.command_line import CommandLine
from duelbudget.pipeline.plan import Plan
from duelbudget.study.load import load_design
from duelbudget.support.errors import InputError
from duelbudget.support.locations import find_study

ABOUT = {"study": "project/s.yaml", "working_directory": "project", "import_path": []}
ABOUT |= {"versions": {}, "code": "0", "downloads": {}}
FILES = {INDEX: json.dumps(ABOUT), "project/s.yaml": b"seed: 1", "results/tables/t.csv": b"a\n"}
PINNED = {"url": "http://127.0.0.1/never-asked.csv", "sha256": "0" * 64}


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """Verify an archive, see that nothing new is left beside it, and give the error."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))

    def refuse(archive):
        before = set(tmp_path.rglob("*"))
        with pytest.raises(InputError) as error:
            verify(archive, "1", tmp_path / "none")
        assert set(tmp_path.rglob("*")) == before
        return str(error.value)

    return refuse


@pytest.mark.parametrize("name", ["../../../x", "project/../../../../x", "TOP/x", "..\\x", "a\nb"])
def test_no_name_leads_out_of_the_folder(tmp_path, refusal, name):
    name, path = name.replace("TOP", str(tmp_path)), tmp_path / "a.zip"
    assert "not a plain path" in refusal(forged(path, FILES | {name: b"x"}))
    for change in ({"study": name}, {"working_directory": name}, {"import_path": [name]}):
        assert "not a plain path" in refusal(forged(path, FILES, **change))
    assert "not a plain path" in refusal(forged(path, FILES, downloads={name: PINNED}))


@pytest.mark.parametrize(
    "study",
    [
        {"instances": {"where": {"preferences": {"file": "../../../../x.csv", **PINNED}}}},
        {"instances": {"a": {"costs": {"by_resource": {"b": {"file": "TOP/x.csv", **PINNED}}}}}},
        {"policies": {"a": {"algorithm": "TOP/script.py:A"}}},
        {"objectives": ["../../../../script.py:score"]},
        {"reference": "TOP/x.csv"},
    ],
)
def test_a_study_that_points_elsewhere_is_refused_before_any_code_runs(tmp_path, refusal, study):
    (tmp_path / "script.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    text = json.dumps(study).replace("TOP", str(tmp_path)).encode()
    archive = forged(tmp_path / "a.zip", FILES | {"project/s.yaml": text})
    assert "outside the archive" in refusal(archive)


def test_a_generator_cannot_have_a_download_put_elsewhere(tmp_path, refusal, capfd):
    source = {"preferences": {"file": str(tmp_path / "x.csv"), **PINNED}}
    study = b"instances: {a: {preferences: {generator: 'g.py:make'}, horizon: 9}}"
    files = {"project/s.yaml": study, "project/g.py": f"def make(): return {source}".encode()}
    assert "not verified" in refusal(forged(tmp_path / "a.zip", FILES | files))
    assert "x.csv, which is outside its archive" in capfd.readouterr().err


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "fault"),
    [("project/new.py", "files that were not packed"), ("project/s.yaml", "holds twice")],
)
def test_an_added_file_is_refused(tmp_path, refusal, name, fault):
    with zipfile.ZipFile(forged(tmp_path / "a.zip", FILES), "a") as archive:
        archive.writestr(name, "x")
    assert f"{fault}: {name!r}" in refusal(tmp_path / "a.zip")


def test_a_link_or_a_changed_or_lost_file_is_refused(tmp_path, refusal):
    with zipfile.ZipFile(forged(tmp_path / "good.zip", FILES)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    path, table = tmp_path / "a.zip", "results/tables/t.csv"
    assert f"{table} was changed" in refusal(write_zip(path, files | {table: b"b\n"}))
    link = zipfile.ZipInfo(table)
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    content = files.pop(table)
    assert f"lacks: {table!r}" in refusal(write_zip(path, files))
    assert f"as a link: {table!r}" in refusal(write_zip(path, files | {link: content}))


def test_a_foreign_damaged_or_later_file_is_refused(tmp_path, refusal):
    path = tmp_path / "a.zip"
    assert "there is no file" in refusal(path)
    assert "did not write it" in refusal(write_zip(path, {"photo.jpg": b""}))
    assert f"{INDEX} is damaged" in refusal(write_zip(path, {INDEX: b"{"}))
    assert "a later release" in refusal(forged(path, FILES, format=2, unknown=1))
    assert "no tables" in refusal(forged(path, {k: FILES[k] for k in (INDEX, "project/s.yaml")}))
    assert "cannot be unpacked" in refusal(forged(path, FILES | {"project/s.yaml/x": b""}))
    whole = forged(path, FILES).read_bytes()
    for damaged in (b"", b"text", whole[:-30], whole[:45] + b"\xff" * 4 + whole[49:]):
        path.write_bytes(damaged)
        assert "is damaged, or is no zip file" in refusal(path)


def test_an_archive_that_expands_absurdly_is_refused(tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(archive_format, "SMALL_BYTES", 1000)
    assert "too large" in refusal(forged(tmp_path / "a.zip", FILES | {"zeros": bytes(10**6)}))


def test_pack_replaces_no_other_file(tmp_path):
    (tmp_path / "study.yaml").write_text("seed: 1")
    for path in (write_zip(tmp_path / "a.zip", {"photo.jpg": b""}), tmp_path / "study.yaml"):
        with pytest.raises(InputError, match="is not an archive to replace"):
            pack("published", path, tmp_path / "results", "1", True)


def test_snakemakes_own_archive_is_refused_by_name():
    with pytest.raises(InputError, match=r"--archive does not work here.*duelbudget pack"):
        CommandLine(["--cores", "2", "--archive", "study.tar.gz"])


def gathered(name):
    return Gathered(Plan(find_study(name).parent, load_design(find_study(name)), {}, {}))


def test_bundled_studies_keep_their_paths_and_download_the_rest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert set(gathered("published").files) == {
        "project/study/study/published.yaml",
        "project/data/published-curves.csv",
    }
    assert set(gathered("football").downloads) == {"project/data/raw/football/results.csv"}
    answers = gathered("cars_by_respondent").downloads
    assert [each.needed for each in answers.values()] == [True] * 3


def test_downloads_of_one_name_that_are_not_on_the_disk_keep_their_own_addresses(tmp_path):
    pins = {
        year: {"url": f"http://127.0.0.1/{year}", "sha256": year * 16} for year in ("2023", "2024")
    }
    instances = {
        f"in {year}": {"preferences": {"file": f"{year}/votes.csv", **pin}, "horizon": 9}
        for year, pin in pins.items()
    }
    (tmp_path / "s.yaml").write_text(json.dumps({"instances": instances}))
    downloads = gathered(tmp_path / "s.yaml").downloads
    for year, pin in pins.items():
        assert downloads[f"project/{year}/votes.csv"].model_dump() == pin | {"needed": True}


def test_the_raw_car_survey_is_never_packed(tmp_path, monkeypatch, shared_data):
    monkeypatch.chdir(tmp_path)
    (raw := tmp_path / "data/raw/cars").mkdir(parents=True)
    for name in ("prefs1.csv", "items1.csv"):
        (raw / name).write_bytes((shared_data / "cars" / name).read_bytes())
    assert [each.needed for each in gathered("published").downloads.values()] == [False] * 2
    with (raw / "prefs1.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(InputError, match="may not be passed on"):
        gathered("published")


@pytest.mark.parametrize(
    ("content", "found"),
    [
        (b"x = 1\n# see /home/bo/notes.txt\n", "line 2, has a path, '/home/bo/notes.txt'"),
        (b"read('/lab/group/prior.csv')", "line 1, has a path, '/lab/group/prior.csv'"),
        (b"open('~/prior.csv')", "line 1, has a path, '~/prior.csv'"),
        (rb'{"saved": "C:\\Users\\bo"}', r"line 1, has a path, 'c:\\\\users\\\\bo'"),
        ("a\nb\nADA_1\n".encode("utf-16"), "line 3, has your name, 'ada'"),
        (b"url: https://bo:secret@example.org/v", "line 1, has a password, '://bo:secret@'"),
        (b"https://example.org/home/x ../lab/group/x adaptive Canada", None),
        (b"<img src='data:image/png;base64,QQ+ada/QQ'>", None),
        (b"\x01\x02 ada ~/", None),
    ],
)
def test_what_would_show_the_author_is_found(tmp_path, monkeypatch, content, found):
    monkeypatch.setenv("LOGNAME", "ada")
    (tmp_path / "f").write_bytes(content)
    wanted = path_clues([tmp_path.parents[-1] / "lab/group"]) + name_clues()
    assert list(findings(tmp_path / "f", "f", wanted)) == ([f"f, {found}"] if found else [])


def test_a_workbooks_author_and_a_files_name_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ada")
    book = openpyxl.Workbook()
    book.properties.creator = "Ada"
    book.save(tmp_path / "v.xlsx")
    assert list(findings(tmp_path / "v.xlsx", "ada/v.xlsx", name_clues())) == [
        "the name ada/v.xlsx has your name, 'ada'",
        "ada/v.xlsx, in docProps/core.xml, line 1, has your name, 'ada'",
    ]


@pytest.mark.parametrize(
    ("name", "fresh", "place"),
    [
        ("t.csv", 'a,b\n"x\ny",3\n', "at row 2, column 'b': the archive has '2', and this run '3'"),
        ("t.csv", 'a,b\n"x\ny",2\nz,1\n', "at row 3: the archive has nothing, and this run 'z'"),
        ("t.csv", 'a,b\r\n"x\ny",2\r\n', "in its quotes or the ends of its lines"),
        ("t.md", "a,b\n\n", "in 2 rows, first at row 2: the archive has '\"x', and this run ''"),
    ],
)
def test_the_first_difference_is_given(tmp_path, name, fresh, place):
    for folder, text in (("packed", 'a,b\n"x\ny",2\n'), ("fresh", fresh)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(text)
    assert table_differences(tmp_path / "packed", tmp_path / "fresh") == [
        f"{name} differs {place}."
    ]
