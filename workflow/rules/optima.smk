rule solve_optima:
    input:
        plan=plan_for("solve_optima"),
        problems=ancient(rules.build_matrices.output.problems),
    output:
        optima=update(f"{FOLDER}/store/optima.json"),
        tables=tables("opt", "mixtures", "budgets"),
        notes=f"{FOLDER}/store/notes/solve_optima.json",
    log:
        f"{FOLDER}/logs/solve_optima.log",
    priority: STEP_PRIORITY
    resources:
        **cluster_resources("solve_optima"),
    params:
        script=run_script("solve_optima"),
    shell:
        "{params.script} --plan {input.plan:q} --problems {input.problems:q}"
        " --optima {output.optima:q} --tables {output.tables:q} --notes {output.notes:q}"
        " >{log:q} 2>&1"


# Only a study that may have votes asks for this rule. It needs no runs.
rule recommend_mix:
    input:
        plan=plan_for("recommend_mix"),
        data=data_files,
        survey=if_study_has("preprocess_survey", rules.preprocess_survey.output),
        optima=ancient(rules.solve_optima.output.optima),
    output:
        recommendations=f"{FOLDER}/store/recommendations.json",
        tables=tables("recommendation", "recommended_mix", "budget_curve", "next_pairs"),
        notes=f"{FOLDER}/store/notes/recommend_mix.json",
    log:
        f"{FOLDER}/logs/recommend_mix.log",
    priority: STEP_PRIORITY
    resources:
        **cluster_resources("recommend_mix"),
    params:
        script=run_script("recommend_mix"),
        data=data_paths,
        raw_cars=str(SETTINGS.raw_cars),
    shell:
        "{params.script} --plan {input.plan:q} --data {params.data:q}"
        " --survey {input.survey:q} --raw-cars {params.raw_cars:q} --optima {input.optima:q}"
        " --recommendations {output.recommendations:q} --tables {output.tables:q}"
        " --notes {output.notes:q} >{log:q} 2>&1"
