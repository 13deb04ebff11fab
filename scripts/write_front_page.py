"""Write the page that lists every finished study of a results folder."""

import os

from duelbudget.api.front_page import write_front_page
from duelbudget.pipeline.job import job

with job("trigger", "page") as paths:
    paths.trigger.touch()  # it may be dated ahead, to be newer than the page
    write_front_page(paths.page.parent)
    os.utime(paths.page)  # another job may have written it already
