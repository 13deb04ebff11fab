"""Exactly the right reruns. Each test edits its own copy of a project that has already run."""

import os
import shutil
import time
import zipfile

import numpy as np
import pytest
from projects import study
from workflows import SHOP, contents, rows, rules_run, write_study

from duelbudget import InputError, open_results, read_runs


def test_copying_a_dry_run_and_touching_files_rerun_nothing(project, finished):
    project.copy_the_code()
    project.edit("study.yaml", "seed: 3", "seed: 4")
    project.run("results/study/tables/regret.csv", "--dry-run")
    assert {"simulate", "assemble_tables"} <= project.rules
    project.edit("study.yaml", "seed: 4", "seed: 3")
    project.run()
    assert "Nothing to be done" in project.output
    assert contents(project.results / "tables") == contents(finished.results / "tables")

    outputs = ["results/**/figures*", "results/**/tables*", "results/**/*.npz"]
    patterns = [*outputs, "*.*", "src/**/*.py", "results/**/matrices*", "scripts/*"]
    for age, pattern in enumerate(patterns):
        for path in project.folder.glob(pattern):
            os.utime(path, (time.time() + age, time.time() + age))
    project.run()
    assert "Nothing to be done" in project.output


def test_a_style_edit_redraws_and_never_simulates(project, finished):
    project.copy_the_code()
    project.edit("src/duelbudget/report/figures/style.py", '"font.size": 8', '"font.size": 11')
    project.run()
    assert project.rules == {"draw_figures", "write_report"}
    assert contents(project.results / "figures") != contents(finished.results / "figures")


def test_the_figures_target_redraws_from_stored_runs_though_their_data_has_moved(project, finished):
    (project.folder / "votes.csv").rename(project.folder / "ballots.csv")
    project.edit("study.yaml", "votes.csv", "ballots.csv")
    assert "write_report" in project.stale_steps()
    shutil.rmtree(project.results / "figures")
    shutil.rmtree(project.results / "tables")
    project.run("figures")
    assert "simulate" not in project.rules
    assert contents(project.results / "figures") == contents(finished.results / "figures")
    assert "votes.csv" not in (project.results / "report.html").read_text()


def test_a_policy_edit_reruns_that_policy_with_no_stale_compiled_code(project):
    project.copy_the_code()
    old = "return any_arm(arms, rng), any_arm(arms, rng)"
    project.edit("src/duelbudget/policies/uniform.py", old, "return 2, 2")
    project.run("tables")
    assert project.simulated == {("shop", "uniform"), ("voted", "uniform")}
    assert project.reward("uniform") == 300 * 2 * 0.25


def test_a_helper_edit_reruns_its_callers_with_no_stale_compiled_code(project):
    project.copy_the_code()
    project.edit("src/duelbudget/policies/kernels/draws.py", "int(rng.random() * arms)", "1")
    project.run("tables")
    assert {policy for _, policy in project.simulated} == {"uniform", "grid"}
    assert project.reward("uniform") == pytest.approx(300 * 2 * 0.55, rel=0.01)


def test_editing_a_users_policy_or_its_helper_reruns_it_alone(project):
    project.edit("mine.py", "ARM, ARM", "1,   1  ")
    assert project.to_simulate() == {("shop", "mine"), ("voted", "mine")}
    project.edit("mine.py", "1,   1  ", "ARM, ARM")
    assert not project.to_simulate()
    project.edit("helper.py", "2", "1")
    project.run("tables")
    assert project.simulated == {("shop", "mine"), ("voted", "mine")}
    assert project.rules == {"simulate", "assemble_tables"}
    assert project.reward("mine") == pytest.approx(300 * 2 * 0.55, rel=0.01)


def test_changed_data_reruns_what_is_downstream_and_withdraws_the_rest(project):
    project.edit("votes.csv", "c,b", "b,c")
    project.run("results/study/tables/regret.csv")
    assert project.simulated == {("voted", policy) for policy in study()["policies"]}
    assert rows(project.results / "matrices/voted.csv")[1]["c"] == "1"
    assert not (project.results / "report.html").exists()
    assert not contents(project.results / "figures")


def test_additions_simulate_only_what_is_new_and_removals_nothing(project, finished):
    more = study()
    more["policies"]["grid"]["objective"] = ["borda", "condorcet"]
    more["policies"]["extra"] = {"algorithm": "uniform"}
    more["instances"]["third"] = SHOP | {"policies": ["uniform"]}
    write_study(project.folder / "study.yaml", more)
    project.run("tables")
    old_instances = {(i, policy) for i in ("shop", "voted") for policy in ("grid", "extra")}
    assert project.simulated == old_instances | {("third", "uniform")}
    assert {b.point["objective"] for b in project.blocks if b.policy == "grid"} == {"condorcet"}

    write_study(project.folder / "study.yaml", study())
    project.run("tables")
    assert "simulate" not in project.rules
    for part in ("tables", "matrices"):
        assert contents(project.results / part) == contents(finished.results / part)


def test_a_stale_table_named_as_the_target_is_rebuilt(project, finished):
    project.edit("study.yaml", "repetitions: 6", "repetitions: 2")
    project.run("results/study/tables/regret.tex")
    for table in ("tables/regret.tex", "tables/regret.csv"):
        assert (project.results / table).read_bytes() != (finished.results / table).read_bytes()


def test_one_figure_is_made_alone_with_what_it_needs(project, finished):
    shutil.rmtree(project.folder / "results")
    project.run("results/study/figures/spend.pdf")
    drawn = contents(project.results / "figures")
    assert drawn.keys() == {"spend.pdf", "spend.png"}
    assert drawn.items() < contents(finished.results / "figures").items()
    project.run("results/study/figures/spend.pdf")
    assert "Nothing to be done" in project.output
    project.run("results/study/figures/spent.pdf", succeeds=False)
    assert "there is no figure 'spent'. Did you mean 'spend'?" in project.output


def test_a_figure_may_be_named_beside_all_and_one_that_is_lost_is_drawn_alone(project, finished):
    shutil.rmtree(project.results / "figures")
    project.run("all", "results/study/figures/spend.pdf", cores=8)
    assert rules_run(project.output) == {"draw_figure": 1, "draw_figures": 1, "write_report": 1}
    (project.results / "figures/spend.pdf").unlink()
    project.run("results/study/figures/spend.pdf")
    assert project.rules == {"draw_figure"}
    assert contents(project.results / "figures") == contents(finished.results / "figures")


def test_a_figure_is_drawn_by_name_even_if_left_out_and_never_stays_stale(project, finished):
    left_out, spend = project.results / "figures/quality_cost.pdf", "figures/spend.png"
    assert not left_out.exists()
    project.run(str(left_out.relative_to(project.folder)))
    assert project.rules == {"draw_figure"}
    assert left_out.exists()
    project.edit("study.yaml", "seed: 3", "seed: 4")
    project.run(f"results/study/{spend}")
    assert not left_out.exists()
    assert (project.results / spend).read_bytes() != (finished.results / spend).read_bytes()


def test_a_file_of_a_step_that_the_study_lacks_is_refused(project):
    project.run("results/study/survey/wins.csv", succeeds=False)
    assert "study.yaml has no use for preprocess_survey" in project.output


@pytest.mark.parametrize("how", ["lost", "forced"])
def test_a_moved_project_writes_its_report_from_its_new_place(project, finished, how):
    if how == "lost":
        (project.results / "report.html").unlink()
    project.run(*(["--forcerun", "write_report"] if how == "forced" else []))
    assert project.rules == {"write_report"}
    for name in ("manifest.json", "report.html"):
        assert (project.results / name).read_bytes() == (finished.results / name).read_bytes()


def test_a_run_starts_with_its_estimate(finished):
    before_any_job = finished.output.partition("rule plan_study:")[0]
    assert "Estimate: 48 runs to simulate" in before_any_job  # 2 instances, 4 policies, 6 each


def test_a_failed_run_leaves_no_old_table_behind(project):
    project.edit("helper.py", "2", "7")
    project.run("tables", succeeds=False)
    assert (
        "policy mine on shop: mine.py:Mine, in round 1 of repetition 0 with seed 3"
        in project.output
    )
    assert not list(project.results.glob("tables/regret.*"))


def test_damaged_and_changed_files_are_named_and_rebuilt(project, finished):
    cut, changed = sorted(project.results.glob("runs/*.npz"))
    whole = cut.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    cut.write_bytes(flipped)
    assert project.plan().damaged == [cut.stem]
    cut.write_bytes(whole)

    with np.load(changed) as archive:
        members = dict(archive)
    with zipfile.ZipFile(changed, "w") as archive:
        archive.writestr("index.json", members.pop("index.json"))
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array * 2 if name == "reward" else array)
    for opening, path in ((read_runs, changed), (open_results, project.results)):
        with pytest.raises(InputError, match=f"{changed.name} is .* changed"):
            opening(path)

    cut.write_bytes(whole[:-100])
    for name in ("tables/regret.csv", "store/optima.json"):
        os.truncate(project.results / name, 200)
    project.run("tables")
    assert f"{cut.name} is damaged" in project.output
    assert f"{changed.name} is damaged" in project.output
    assert contents(project.results / "tables") == contents(finished.results / "tables")


def test_runs_that_are_made_again_reach_the_tables_and_figures(project, finished, monkeypatch):
    for file in project.results.glob("runs/*"):  # as a copy may leave them
        file.touch()
    own = [project.results / name for name in ("changes/1/a.txt", "runs/mine.npz", "runs/a.txt")]
    for file in own:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    monkeypatch.setenv("ARM", "1")
    project.run("tables", "--forcerun", "simulate")
    assert project.reward("mine") == pytest.approx(300 * 2 * 0.55, rel=0.01)
    assert not (project.results / "report.html").exists()
    assert not contents(project.results / "figures")
    assert [file.read_text() for file in own] == ["mine"] * 3

    monkeypatch.setenv("ARM", "0")
    shutil.rmtree(project.results / "runs")
    project.run("results/study/figures/spend.png")
    assert project.reward("mine") < 300 * 2 * 0.55  # the dearest arm soon spends the budget
    drawn, before = (contents(each.results / "figures") for each in (project, finished))
    assert drawn["spend.png"] != before["spend.png"]


@pytest.mark.parametrize("lost", ["provenance", "store"])
def test_lost_records_simulate_nothing_and_leave_nothing_stale(project, finished, lost):
    shutil.rmtree(project.results / lost)
    (project.results / "tables/regret.csv").write_text("stale")
    project.run("results/study/tables/regret.csv")
    assert "simulate" not in project.rules
    assert rows(project.results / "tables/regret.csv") == rows(
        finished.results / "tables/regret.csv"
    )


def test_a_renamed_instance_leaves_no_strays_and_spares_the_users_files(project):
    shutil.rmtree(project.results / "store")
    (project.results / "figures/my own.png").touch()
    project.edit("study.yaml", "voted:", "renamed:")
    project.run("results/study/tables/arms.csv")
    assert {file.suffix for file in project.results.rglob("*voted*")} <= {".log"}
    assert (project.results / "figures/my own.png").exists()


def test_forcing_everything_gives_the_same_tables(project, finished):
    project.run("tables", "--forceall")
    assert "simulate" in project.rules
    assert contents(project.results / "tables") == contents(finished.results / "tables")
