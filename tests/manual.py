"""The code blocks of the README and the manual."""

import os
import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    """Each block's language, the file that its first line names if it does, and its text."""
    for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page.read_text("utf-8")):
        named = re.search(r"\A(?:#!.*\n)?[#%] ([\w-]+\.\w+)$", text, re.MULTILINE)
        yield language, named and named[1], text


def example_file(page, name):
    [text] = [text for _, file, text in blocks(ROOT / f"docs/{page}.md") if file == name]
    return text


def commands(text):
    """The words of each line of shell, with its variables and patterns filled in as it comes up."""
    for line in text.splitlines():
        if words := shlex.split(os.path.expandvars(line.removeprefix("exec ")), comments=True):
            yield [str(*Path().glob(word)) if word.endswith("*") else word for word in words]
