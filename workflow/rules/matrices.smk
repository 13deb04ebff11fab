# It declares no output, so that nothing but a request by name can reach the network.
rule fetch_cars:
    localrule: True
    params:
        script=run_script("fetch_cars"),
        folder=str(SETTINGS.raw_cars),
    shell:
        "{params.script} --folder {params.folder:q}"


rule preprocess_survey:
    input:
        plan=plan_for("preprocess_survey"),
        source=survey_files,
    output:
        wins=f"{FOLDER}/survey/wins.csv",
        engines=f"{FOLDER}/survey/engines.csv",
        report=f"{FOLDER}/survey/report.json",
    log:
        f"{FOLDER}/logs/preprocess_survey.log",
    priority: STEP_PRIORITY
    localrule: True
    params:
        script=run_script("preprocess_survey"),
        data=data_paths,
    shell:
        "{params.script} --plan {input.plan:q} --data {params.data:q}"
        " --survey {output:q} >{log:q} 2>&1"


rule build_matrices:
    input:
        plan=plan_for("build_matrices"),
        data=data_files,
        survey=if_study_has("preprocess_survey", rules.preprocess_survey.output),
    output:
        problems=update(f"{FOLDER}/store/problems.npz"),
        sizes=f"{FOLDER}/store/sizes.json",
        tables=tables("arms", "costs"),
        notes=f"{FOLDER}/store/notes/build_matrices.json",
    log:
        f"{FOLDER}/logs/build_matrices.log",
    priority: STEP_PRIORITY
    resources:
        **cluster_resources("build_matrices"),
    params:
        script=run_script("build_matrices"),
        data=data_paths,
        raw_cars=str(SETTINGS.raw_cars),
        matrices=lambda wildcards, output: str(Path(output.problems).parents[1] / "matrices"),
    shell:
        "{params.script} --plan {input.plan:q} --data {params.data:q}"
        " --survey {input.survey:q} --raw-cars {params.raw_cars:q} --problems {output.problems:q}"
        " --sizes {output.sizes:q} --matrices {params.matrices:q} --tables {output.tables:q}"
        " --notes {output.notes:q} >{log:q} 2>&1"
