rule assemble_tables:
    input:
        plan=plan_for("assemble_tables"),
        problems=ancient(rules.build_matrices.output.problems),
        optima=ancient(rules.solve_optima.output.optima),
        advice=advice_for_own_tables,
        runs=run_files,
    output:
        summaries=f"{FOLDER}/store/summaries.json",
        tables=tables("regret", "totals", "comparison", "curves", "spend", "plays"),
        notes=f"{FOLDER}/store/notes/assemble_tables.json",
    log:
        f"{FOLDER}/logs/assemble_tables.log",
    priority: STEP_PRIORITY
    resources:
        **cluster_resources("assemble_tables"),
    params:
        script=run_script("assemble_tables"),
    shell:
        "{params.script} --plan {input.plan:q} --problems {input.problems:q}"
        " --optima {input.optima:q} --advice {input.advice:q} --runs {input.runs:q}"
        " --summaries {output.summaries:q} --tables {output.tables:q} --notes {output.notes:q}"
        " >{log:q} 2>&1"


# The rules above name the tables that every study has. They write others beside those, and a file
# for each matrix, as the study and its data decide. This rule lets any of them be a target.
rule further_table:
    input:
        further_table_inputs,
    output:
        update(f"{FOLDER}/{{part,matrices|tables}}/{{file}}"),
    localrule: True
    shell:
        "test -e {output:q} || (echo Error: this study makes no {output:q} >&2 && false)"


ruleorder: build_matrices > solve_optima > recommend_mix > assemble_tables > further_table
