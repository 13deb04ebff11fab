include: "workflow/rules/common.smk"
include: "workflow/rules/plan.smk"
include: "workflow/rules/matrices.smk"
include: "workflow/rules/optima.smk"
include: "workflow/rules/runs.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/front_page.smk"


rule all:
    default_target: True
    input:
        in_each_study(every_table),
        in_each_study(every_figure),
        front_page,
    localrule: True


rule tables:
    input:
        in_each_study(every_table),
    localrule: True


rule figures:
    input:
        in_each_study(every_figure),
    localrule: True


onstart:
    with plain_errors():
        for name in SETTINGS.studies:
            lock(study_state(name).folder)
    PROGRESS.start(jobs_to_run())


onsuccess:
    PROGRESS.stop()


onerror:
    PROGRESS.stop()
    explain_at_exit([study_state(name).folder for name in SETTINGS.studies], since=STARTED)
