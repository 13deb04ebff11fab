"""Stored runs follow a policy's file when it is renamed, and not when its data differs there."""

import shutil

from duelbudget.pipeline.runs import dependencies_in, read_index


def test_a_renamed_policy_keeps_its_runs_and_leaves_its_name_free(project):
    (project.folder / "mine.py").rename(project.folder / "old.py")
    (project.folder / "mine.py").write_text("# Another policy will go here.\n")
    project.edit("study.yaml", "mine.py", "old.py")
    assert not project.to_simulate()
    plan = project.plan()
    found = [dependencies_in(read_index(file), plan.design) for file in plan.run_files()]
    assert [list(each["old.py"]) for each in found if each] == [["helper.py"]]


def test_a_copy_of_a_policy_beside_other_data_is_simulated(project):
    """Its data is read as it plays, so the runs' key does not hold it."""
    (project.folder / "arm.txt").write_text("2")
    reading = 'int(open(__file__.replace("mine.py", "arm.txt")).read()), ARM'
    project.edit("mine.py", "ARM, ARM", reading)
    project.run("--until", "simulate")
    (project.folder / "second").mkdir()
    for name in ("mine.py", "helper.py", "arm.txt"):
        shutil.copy(project.folder / name, project.folder / "second")
    project.edit("study.yaml", "mine.py", "second/mine.py")
    assert not project.to_simulate()
    project.edit("second/arm.txt", "2", "1")
    assert project.to_simulate() == {("shop", "mine"), ("voted", "mine")}
