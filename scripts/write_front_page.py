"""Write the page that lists every finished study of a results folder."""

import os

from duelbudget.api.front_page import write_front_page
from duelbudget.pipeline.job import job

with job("page") as paths:
    write_front_page(paths.page.parent)
    os.utime(paths.page)  # another job may have written it already
