"""The table of policies by instances."""

import math
import shutil
import subprocess
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread
from scipy import stats
from summaries import design, summary
from workflows import SHOP, rows, small_study

import duelbudget
from duelbudget.report.excerpts import excerpts
from duelbudget.report.names import MATH
from duelbudget.report.page import Notes, Page, render_page
from duelbudget.report.tables.formats import as_latex, as_markdown
from duelbudget.report.tables.printed import printed_tables

NOISE = np.array([-1, 0, 1])  # whose mean has the interval ± 4.303 / √3 = 2.484


def printed(summaries, names=None, **study):
    (table,) = printed_tables(design(names, **study), summaries)
    return table


def field(policies, instances, scale=1):
    return [
        summary(scale * (NOISE + 20 * place + problem), policy, instance, problem)
        for problem, instance in enumerate(instances)
        for place, policy in enumerate(policies, 1)
    ]


def test_it_reads_as_worked_by_pencil():
    regrets = {"a": (10, 50, 7), "b": (11, 20, 90), "lp": (1, 2, 3)}
    summaries = [
        summary(NOISE + mean, policy, instance, problem, oracle=policy == "lp")
        for policy, means in regrets.items()
        for problem, (instance, mean) in enumerate(zip("xyz", means, strict=True))
    ]
    table = printed(
        summaries, {"a": r"A $\eta|$ \$", "z": "two\nlines"}, subtotals={"yx": ["y", "x"]}
    )
    assert as_markdown(table.views[0]).splitlines()[4:] == [
        "| policy | y | x | yx | two lines | total |",
        "| --- | --: | --: | --: | --: | --: |",
        "| lp (oracle) | 2.0 ± 2.5 | 1.0 ± 2.5 | 3.0 ± 3.5 | 3.0 ± 2.5 | 6 ± 4 |",
        r"| A $\eta\vert{}$ \$ | 50.0 ± 2.5 | **10.0 ± 2.5** | 60.0 ± 3.5 | **7.0 ± 2.5** "
        "| **67 ± 4** |",
        "| b | **20.0 ± 2.5** | **11.0 ± 2.5** | **31.0 ± 3.5** | 90.0 ± 2.5 | 121 ± 4 |",
    ]
    assert table.frame.policy.tolist() == ["lp", "a", "b"]


def test_seeds_are_averaged_and_policies_compared_on_the_same_ones():
    hardness = [0, 300, 900]
    summaries = [
        summary(
            NOISE / 100 + hard + worse, policy, problem=3 * budget + seed, budget=budget, seed=seed
        )
        for budget in (1, 2)
        for seed, hard in enumerate(hardness)
        for policy, worse in (("a", 0), ("b", 5))
    ]
    view = printed(summaries).views[0]
    assert view.header == ["policy", "i (budget=1), mean of 3", "i (budget=2), mean of 3", "total"]
    margin = stats.t.ppf(0.975, 2) * stats.sem(hardness)
    assert view.rows[0][1:] == [*[f"400 ± {margin:,.0f}"] * 2, f"800 ± {2 * margin:,.0f}"]
    assert view.bold == [[1, 2, 3], []]


def test_a_large_grid_is_one_column_and_many_instances_go_down_the_page():
    grid = [summary(NOISE + budget, problem=budget, budget=budget) for budget in range(41)]
    assert printed(grid).views[0].rows == [["p", "20.0 ± 2.5"]]
    view = printed(field("ab", [f"i{number}" for number in range(30)])).views[0]
    assert (view.header, len(view.rows)) == (["instance", "a", "b"], 31)
    assert view.bold == [[1]] * 31


def test_a_policy_that_skips_an_instance_has_no_total_and_labels_never_clash():
    table = printed(field("ab", ["total", "policy"])[:-1])
    assert table.views[0].header == ["policy", "total", "policy", "total of all"]
    assert table.views[0].rows[1] == ["b", "40.0 ± 2.5", "", ""]
    assert len(set(table.frame)) == len(table.frame.columns) == 11


def test_a_label_cannot_pass_for_mathematics():
    view = printed(field([f"{MATH}\\input{MATH}"], ["$x$"])).views[0]
    assert r"\textbackslash{}input & " in as_latex(view)
    assert r"\$x\$" in as_latex(view)


def test_a_page_typesets_the_mathematics_of_display_names_alone():
    names = {"a": r"<i> $\eta^{2/3}$ at 5\$", "i": "${}$"}
    table = printed(field(["a", "$b$"], ["i"]), names)
    page = BeautifulSoup(render_page(Page("", Notes(list(excerpts(table))))), "html.parser")
    assert [cell.text for cell in page.select("td.text")] == ["<i>  at 5$", "$b$"]
    assert [image["alt"] for image in page("img")] == ["{}", r"\eta^{2/3}"]
    png = b64decode(page.td.img["srcset"].split()[0].removeprefix("data:image/png;base64,"))
    opacity = imread(BytesIO(png))[..., 3]
    assert 0.02 < opacity.mean() < 0.5  # some ink, on a clear ground


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and booktabs")
def test_latex_compiles_and_fits_the_page(tmp_path):
    odd = ["a_$1 & 50%", r"\input{x}", "[1]", "η ≤ 2", "W" * 70, "a long name " * 9, "maths"]
    names = {"maths": r"$\eta_x^{2/3}$ at 5\$, $γ\%$"}
    many = [f"number_{number}" for number in range(60)]
    sizes = [(odd, odd, 1), (many[:15], many[:9], -1e5), (many[:3], many, 1), (many, many[:3], 1)]
    tables = [as_latex(printed(field(*size), names).views[0]) for size in sizes]
    assert r"$\eta_x^{2/3}$ at 5\$" in tables[0]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "t.tex").write_text("\n".join([start, *tables, r"\end{document}"]))
    latex = ["pdflatex", "-halt-on-error", "-draftmode", "-no-shell-escape", "t.tex"]
    done = subprocess.run(latex, cwd=tmp_path, capture_output=True, text=True, input="")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def test_a_studys_files_agree_with_its_regret_table(tmp_path):
    study = small_study(instances={"shop": SHOP, "dear": SHOP | {"budget": 150}})
    study["policies"] = {name: {"algorithm": "uniform"} for name in "ab"}
    duelbudget.simulate(duelbudget.load(study), interpret=True).write_tables(tmp_path)
    for objective in ("borda", "condorcet"):
        wide = {row["policy"]: row for row in rows(tmp_path / f"regret_{objective}.csv")}
        for row in rows(tmp_path / "comparison.csv"):
            if row["objective"] == objective:
                own, instance = wide[row["policy"]], row["instance"]
                assert (own[instance], own[f"{instance} mark"]) == (row["regret_mean"], row["mark"])
        margins = [
            float(row["regret_high"]) - float(row["regret_mean"])
            for row in rows(tmp_path / "regret.csv")
            if (row["policy"], row["objective"]) == ("a", objective)
        ]
        assert float(wide["a"]["total margin"]) == pytest.approx(math.hypot(*margins))


@pytest.mark.parametrize(
    ("subtotals", "message"),
    [
        ({"all": ["shpo"]}, "subtotals.all: there is no instance 'shpo'. Did you mean 'shop'"),
        ({"all": ["shop", "shop"]}, "listed 2 times"),
        ({"shop": ["shop"]}, "an instance has this label"),
    ],
)
def test_a_faulty_subtotal_is_refused(subtotals, message):
    with pytest.raises(duelbudget.InputError, match=message):
        duelbudget.load(small_study(subtotals=subtotals))


def test_a_swept_key_and_its_value_have_their_display_names():
    summaries = [
        summary(NOISE, problem=at, shift=shift) for at, shift in enumerate(["xor", "flat"])
    ]
    (view,) = printed(summaries, {"shift": "truth", "xor": "XOR"}).views
    assert view.header[1:3] == ["i (truth=XOR)", "i (truth=flat)"]
