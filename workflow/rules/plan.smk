# Reading the Snakefile validates each study, packs the runs that are not stored yet into batches,
# and finds which steps are stale. This rule saves that plan, deletes the stale outputs, and brings
# the front page up to date. Its draft is `ancient` unless any of that is needed.
rule plan_study:
    input:
        draft=draft,
    output:
        plan=update(f"{FOLDER}/store/plan.json"),
    priority: STEP_PRIORITY
    localrule: True
    params:
        script=run_script("plan_study"),
    shell:
        "{params.script} --draft {input.draft:q} --plan {output.plan:q}"
