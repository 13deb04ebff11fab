import pytest
from figure_studies import MadeUp, page_size, text_faults

import duelbudget
from duelbudget.api.own import own_tables
from duelbudget.report.figures.faults import omissions
from duelbudget.report.tables.formats import as_csv, as_latex

CODE = """
import matplotlib.pyplot as plt
from helper import SCALE

def curve(data, policy):
    figure, axes = plt.subplots(figsize=(9, 2))
    rows = data.curves[data.curves.policy == policy]
    axes.plot(rows["round"], SCALE * rows.regret_mean, **data.look(policy))
    axes.set_title(data.name(policy))
    return figure

def wide(data):
    return data.regret.pivot_table(index="policy", columns="eta", values="regret_mean")

def fails(data):
    return 1 / 0

def forgets(data):
    pass

def late(data):
    import other

def reads(data):
    open(__file__.replace("mine.py", "base.csv")).close()
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    (tmp_path / "helper.py").write_text("SCALE = 2")
    (tmp_path / "other.py").write_text("")
    (tmp_path / "base.csv").write_text("")
    return tmp_path


def own(function, **keys):
    return {"f": {"kind": "own", "function": f"mine.py:{function}", **keys}}


def test_an_own_figure_gets_the_data_and_the_style(folder):
    style = {"width": 3.25, "names": {"uniform": "$U$"}, "colours": {"uniform": "#123456"}}
    figures = own("curve", parameters={"policy": "uniform"}, caption="Twice the regret.")
    study = MadeUp(folder, figures=figures, style=style, checkpoints=2)
    (panel,) = study.figure("f").axes
    assert panel.lines[0].get_xydata().tolist() == [[150, 70], [300, 140]]
    assert (panel.get_title(), panel.lines[0].get_color()) == ("$U$", "#123456")
    rendered = study.write("f")
    assert (page_size(rendered.files[0]), rendered.text) == ((234, 144), "Twice the regret.")


def test_an_edit_to_a_helper_changes_that_figure_and_no_run(folder):
    figures = own("curve", parameters={"policy": "uniform"})
    before = MadeUp(folder, figures=figures)
    (folder / "helper.py").write_text("SCALE = 3")
    after = MadeUp(folder, figures=figures)
    assert str(folder / "helper.py") in after.design.inputs
    changed = [n for n, d in after.drawings.items() if d.options != before.drawings[n].options]
    assert (changed, after.design.experiments) == (["f"], before.design.experiments)


def test_an_own_table_is_written_like_ours(folder):
    keys = {"policies": {"=p_1": {"algorithm": "dexp3", "eta": [0.5, 0.125]}}}
    keys["tables"] = {"regret": {"function": "mine.py:wide"}}
    study = MadeUp(folder, lambda _, point: 100 * point["eta"], **keys)
    (table,) = own_tables(study.data, study.summaries)
    assert table.name == "own_regret"
    assert as_csv(table.frame, table.frame.to_numpy()) == "policy,0.125,0.5\n'=p_1,12.5,50\n"
    assert r"=p\_1 & 12.5 & 50 \\" in as_latex(table.views[0])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("curv", "figures.f.function: .*Did you mean 'curve'"),
        ("curve", "figures.f.function: .*missing a required argument: 'policy'"),
        ("fails", r"figure 'f': mine.py:fails raised ZeroDivisionError.*\(mine.py, line 16\)"),
        ("forgets", "must return a Figure, but gave nothing"),
        ("late", "reads other.py inside a function"),
        ("reads", "reads base.csv inside a function.* at the top of the file"),
    ],
)
def test_a_fault_in_an_own_function_is_named(folder, function, message):
    with pytest.raises(duelbudget.InputError, match=message):
        MadeUp(folder, figures=own(function)).figure("f")


def test_an_own_figure_that_needs_no_runs_leaves_nothing_out(folder):
    assert not list(omissions(MadeUp(folder, figures=own("forgets"), policies={}).data))


def test_a_fault_in_an_own_table_names_the_table(folder):
    study = MadeUp(folder, tables={"worst": {"function": "mine.py:fails"}})
    with pytest.raises(duelbudget.InputError, match=r"study\.yaml, table 'worst': mine\.py:fails"):
        list(own_tables(study.data, study.summaries))


def test_an_own_figures_title_wraps_and_takes_its_display_name(folder):
    title = "A title that is far too long for one column of a paper, at $5 or $6"
    figures = own("curve", parameters={"policy": "uniform"}, title="t")
    style = {"width": 3.25, "names": {"t": title.replace("$", r"\$")}}
    figure = MadeUp(folder, figures=figures, style=style).figure("f")
    assert figure.get_suptitle().split() == title.split()
    assert text_faults(figure) == []
