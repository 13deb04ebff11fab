"""From a study's runs to its summaries and all the tables that are made of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from duelbudget.analysis.summary import Summary, summarise_experiment
from duelbudget.api.output import Output
from duelbudget.model.contract import Optima
from duelbudget.model.runs import Runs
from duelbudget.pipeline.runs import StoredRuns
from duelbudget.pipeline.store import Parts
from duelbudget.report.findings import ranking
from duelbudget.report.page import Notes
from duelbudget.report.tables import regret
from duelbudget.report.tables.draws import draws_table
from duelbudget.report.tables.identification import identification_tables
from duelbudget.report.tables.pairs import pair_tables
from duelbudget.report.tables.printed import printed_tables
from duelbudget.report.tables.published import published_table
from duelbudget.report.tables.slopes import slope_warnings, slopes, slopes_table
from duelbudget.report.tables.tuning import tuning_tables
from duelbudget.study.design import Design, Experiment


def assemble_tables(
    design: Design,
    instances: Mapping[str, Parts],
    optima: Sequence[Optima],
    runs: Callable[[Experiment], Runs],
) -> tuple[Output, list[Summary], list[dict[str, Any]]]:
    """The tables in the page's order, and for the figures the summaries and the fitted slopes."""
    summaries = _summaries(design, optima, runs)
    arms, resources = [], []
    for problem in design.problems:
        preferences, costs = instances[problem.instance_key]
        arms.append(preferences.arms)
        resources.append(() if costs.free else costs.resources)

    tables, findings = identification_tables(summaries, resources), ranking(design, summaries)
    if design.study["reference"]:
        published, agreement = published_table(design, summaries)
        tables.append(published)
        findings = agreement + findings
    if fits := slopes(summaries, design.figures):
        tables.append(slopes_table(fits))
    if any(each.posterior_draw for each in design.instances.values()):
        tables.append(draws_table(design, summaries))
    of_regret = [*printed_tables(design, summaries), *pair_tables(design, summaries)]
    of_regret += [regret.totals_table(design, summaries), *regret.regret_tables(design, summaries)]
    if all(summary.outcomes for summary in summaries):  # only the answers are worth reading
        of_regret = [replace(table, views=()) for table in of_regret]
    tables += of_regret
    if any(figure.get("focus") for figure in design.figures.values()):
        tables.append(regret.losses_table(design, summaries))
    tuning, warnings = tuning_tables(design, runs)
    tables += [*tuning, *regret.sweep_tables(summaries)]
    tables += regret.detail_tables(summaries, arms, resources)
    warnings += slope_warnings(fits)
    notes = Notes(warnings=warnings, technical=warnings, findings=findings)
    return Output(tables, notes), summaries, fits


def _summaries(
    design: Design, optima: Sequence[Optima], runs: Callable[[Experiment], Runs]
) -> list[Summary]:
    """In the design's order. Stored runs are read file by file, so that none is read twice."""
    order = runs.first_batch if isinstance(runs, StoredRuns) else lambda each: each.problem
    found = {
        id(each): summarise_experiment(design, each, runs(each), optima[each.problem])
        for each in sorted(design.scored(), key=order)
    }
    return [found[id(each)] for each in design.scored()]
