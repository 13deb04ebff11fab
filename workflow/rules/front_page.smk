# `plan_study` and `write_report` keep the page true, so that two runs at once share no output.
# This rule lets it be a target.
rule write_front_page:
    input:
        reports_for_front_page,
    output:
        page=update(f"{SETTINGS.results}/{front_page.FRONT_PAGE}"),
    localrule: True
    params:
        script=run_script("write_front_page"),
    shell:
        "{params.script} --page {output.page:q}"
