"""All the tables that are made of a study's runs."""

from collections.abc import Sequence
from dataclasses import replace

from duelbudget.analysis.summary import Summary
from duelbudget.api.output import Output
from duelbudget.report.findings import ranking
from duelbudget.report.page import Notes
from duelbudget.report.tables import regret
from duelbudget.report.tables.identification import identification_tables
from duelbudget.report.tables.pairs import pair_tables
from duelbudget.report.tables.printed import printed_tables
from duelbudget.report.tables.published import published_table
from duelbudget.report.tables.slopes import slope_warnings, slopes, slopes_table
from duelbudget.report.tables.tuning import tuning_tables
from duelbudget.study.study_runs import StudyRuns


def assemble_tables(runs: StudyRuns, summaries: Sequence[Summary]) -> Output:
    """In the page's order."""
    design = runs.design
    tables, findings = identification_tables(summaries), ranking(design, summaries)
    if design.study["reference"]:
        published, agreement = published_table(design, summaries)
        tables.append(published)
        findings = agreement + findings
    if fits := slopes(summaries, design.figures):
        tables.append(slopes_table(fits))
    if any(each.posterior_draw for each in design.instances.values()):
        tables.append(regret.draws_table(design, summaries))
    of_regret = [*printed_tables(design, summaries), *pair_tables(design, summaries)]
    of_regret += [regret.totals_table(design, summaries), *regret.regret_tables(design, summaries)]
    if all(summary.outcomes for summary in summaries):  # only the answers are worth reading
        of_regret = [replace(table, views=()) for table in of_regret]
    tables += of_regret
    if any(figure.get("focus") for figure in design.figures.values()):
        tables.append(regret.losses_table(design, summaries))
    tuning, warnings = tuning_tables(design, runs.runs_of)
    tables += [*tuning, *regret.sweep_tables(summaries), *regret.detail_tables(summaries)]
    warnings += slope_warnings(fits)
    return Output(tables, Notes(warnings=warnings, technical=warnings, findings=findings))
