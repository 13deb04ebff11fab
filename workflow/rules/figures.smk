FIGURE_DATA = dict(
    problems=ancient(rules.build_matrices.output.problems),
    optima=ancient(rules.solve_optima.output.optima),
    summaries=ancient(rules.assemble_tables.output.summaries),
    advice=if_study_has("recommend_mix", rules.recommend_mix.output.recommendations),
    runs=run_files,
)


# The data decides which figures there are, so this rule writes them beside their list.
rule draw_figures:
    input:
        **FIGURE_DATA,
        plan=plan_for("draw_figures"),
    output:
        names=f"{FOLDER}/store/figures.json",
    log:
        f"{FOLDER}/logs/draw_figures.log",
    priority: STEP_PRIORITY
    localrule: True
    # Among several studies, a job that waited for several cores would leave one idle.
    threads: max(1, 4 // len(SETTINGS.studies))
    params:
        script=run_script("draw_figures"),
    shell:
        "{params.script} --plan {input.plan:q} --names {output.names:q} --processes {threads}"
        " --data {input.problems:q} {input.optima:q} {input.summaries:q} {input.advice:q}"
        " --runs {input.runs:q} >{log:q} 2>&1"


# This rule lets any one figure be a target, even one that the study leaves out.
rule draw_figure:
    input:
        **FIGURE_DATA,
        plan=plan_for_figure,
    output:
        pdf=update(f"{FOLDER}/figures/{{figure}}.pdf"),
        png=report(
            update(f"{FOLDER}/figures/{{figure}}.png"), category="{study}", subcategory="figures"
        ),
    log:
        f"{FOLDER}/logs/draw_figure/{{figure}}.log",
    localrule: True
    params:
        script=run_script("draw_figure"),
    shell:
        "{params.script} --plan {input.plan:q} --pdf {output.pdf:q}"
        " --data {input.problems:q} {input.optima:q} {input.summaries:q} {input.advice:q}"
        " --runs {input.runs:q} >{log:q} 2>&1"


rule write_report:
    input:
        **FIGURE_DATA,
        plan=plan_for("write_report"),
        notes=notes_files,
        names=ancient(rules.draw_figures.output.names),
    output:
        page=report(f"{FOLDER}/report.html", category="{study}", subcategory="page"),
        manifest=f"{FOLDER}/manifest.json",
    log:
        f"{FOLDER}/logs/write_report.log",
    priority: STEP_PRIORITY
    localrule: True
    params:
        script=run_script("write_report"),
    shell:
        "{params.script} --plan {input.plan:q} --runs {input.runs:q}"
        " --data {input.problems:q} {input.optima:q} {input.summaries:q} {input.advice:q}"
        " --notes {input.notes:q} --names {input.names:q}"
        " --page {output.page:q} --manifest {output.manifest:q} >{log:q} 2>&1"
