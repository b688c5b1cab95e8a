"""Jinja for HTML: all text is escaped, and a name that is not given is an error."""

from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined

THEME = Path(__file__).with_name("theme")  # What the reports and the review page share.


def html_templates(package: str, folder: str = "") -> Environment:
    return Environment(
        loader=ChoiceLoader([PackageLoader(package, folder), FileSystemLoader(THEME)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
