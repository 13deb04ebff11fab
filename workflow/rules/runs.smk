# A batch is some repetitions of some experiments. With `update`, the script sees the earlier file if
# it is forced to run again.
rule simulate:
    input:
        plan=for_batch(rules.plan_study.output.plan),
        problems=for_batch(rules.build_matrices.output.problems),
        optima=for_batch(rules.solve_optima.output.optima),
        trials=trial_files,
    output:
        runs=update(f"{FOLDER}/runs/{{batch}}.npz"),
    log:
        f"{FOLDER}/logs/simulate/{{batch}}.log",
    priority: batch_priority
    resources:
        **cluster_resources("simulate"),
    params:
        script=run_script("simulate"),
    shell:
        "{params.script} --plan {input.plan:q} --problems {input.problems:q}"
        " --optima {input.optima:q} --trials {input.trials:q} --runs {output.runs:q} >{log:q} 2>&1"
