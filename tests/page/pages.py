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


def survey_report(name="crawl"):
    """What a survey gives to its page."""

    def corpus(stem, pairs, verdict, kept, **evidence):
        files, languages = [f"raw/{stem}.en", f"raw/{stem}.es"], ["en", "es" if pairs else None]
        counts = {"files": files, "pairs": pairs, "languages": languages, "verdict": verdict}
        return counts | {"kept": kept, "findings": list(evidence), "evidence": evidence}

    def found(share, note, *examples):
        keys = "line", "file", "src", "tgt"
        rows = [dict(zip(keys, example, strict=True)) for example in examples]
        return {"share": share, "note": note, "examples": rows}

    markup = found(0.12, "Sides hold tags.", (7, None, "<b>The song</b>", "<b>La canción</b>"))
    noisy = found(0.3, "Many pairs are no translations.", (1200, name, name, "Más información"))
    corpora = {
        "news": corpus("news", 9000, "use", 0.99),
        name: corpus(name, 120_000, "clean", 0.61, noisy=noisy, markup=markup),
        "broken": corpus("broken", None, "skip", 0, unreadable=found(None, "It is cut short.")),
        "blank": corpus("blank", 0, "skip", 0),
    }
    passed_over = {"raw/README": "it is no corpus"}
    return {"version": "1.2", "recipe": "plan.toml", "passed_over": passed_over, "corpora": corpora}
