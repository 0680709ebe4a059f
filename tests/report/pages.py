"""Making pages, and reading them without a browser."""

import json

from lxml import html

from tests.helpers import cli


def page_of(*arguments):
    result = cli("-o", "out", "--html", "page.html", *arguments)
    assert result.exit_code in (0, 1, 4), result.output  # a check's findings, or nothing kept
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
