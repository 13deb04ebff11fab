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
        every_table,
        every_figure,
    localrule: True


rule tables:
    input:
        every_table,
    localrule: True


rule figures:
    input:
        every_figure,
    localrule: True


onstart:
    with plain_errors():
        for study in SETTINGS.studies:
            lock(state_of(study).folder)
    PROGRESS.start(list(WORKLOAD.jobs.values()))


onsuccess:
    PROGRESS.stop()


onerror:
    PROGRESS.stop()
    explain_at_exit([state_of(study).folder for study in SETTINGS.studies], since=STARTED)
