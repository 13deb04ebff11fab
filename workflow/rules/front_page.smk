# `plan_study` and `write_report` keep the page true as they withdraw and add reports. This rule
# is for all else, such as a deleted page or study, and lets the page be a target.
rule write_front_page:
    input:
        reports=reports_due,
        trigger=front_page_trigger,
    output:
        page=update(f"{SETTINGS.results}/{FRONT_PAGE}"),
    localrule: True
    params:
        script=run_script("write_front_page"),
    shell:
        "{params.script} --trigger {input.trigger:q} --page {output.page:q}"
