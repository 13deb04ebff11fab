import shutil

import pytest
from projects import HELPER, MINE, Project, study
from workflows import write_study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    write_study(folder / "study.yaml", study())
    (folder / "votes.csv").write_text("winner,loser\na,b\na,c\nb,c\nc,b\nb,c\n")
    (folder / "mine.py").write_text(MINE)
    (folder / "helper.py").write_text(HELPER)
    project = Project(folder)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """A copy with new timestamps and no .snakemake/, as if it had come from a cluster."""
    ignored = shutil.ignore_patterns(".snakemake")
    shutil.copytree(finished.folder, tmp_path / "my copy", True, ignored, shutil.copyfile)
    return Project(tmp_path / "my copy")
