"""Making pages, and reading them without a browser."""

import json
from dataclasses import replace

from lxml import html

from corpusclean.cli.command import command
from corpusclean.cli.invocation import invocation_of
from corpusclean.cli.options import build_config
from corpusclean.config.config import job_of
from corpusclean.run.workplace import Workplace


def page_of(*arguments):
    """Run the command's job, with a page in page.html."""
    words = ["-o", "out", "--html", "page.html", *map(str, arguments)]
    context = command.make_context("corpusclean", words)
    job = job_of(build_config(context.params), list(context.params["files"]))
    job = replace(job, is_for_command=True, invocation=invocation_of(context))
    job.run(Workplace(context.params["jobs"] or 1))
    return html.parse("page.html").getroot()


def data_of(page):
    return json.loads(page.get_element_by_id("data").text)


def texts(element, path):
    return [" ".join(own.text_content().split()) for own in element.xpath(path)]


RECIPE = """
[[stage]]
name = "length"
[[stage]]
name = "dedup"
[[corpus]]
name = "news"
files = ["news.de", "news.en"]
stage = [{ name = "length", max_len = 15 }]
[[corpus]]
name = "crawl"
files = ["crawl.de", "crawl.en"]
stage = [{ name = "ratio", max_ratio = 3 }]
"""
