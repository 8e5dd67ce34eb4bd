import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

import pushopt
from pushopt import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") or blocks(page, "sh")],
    ids=lambda page: page.name,
)
def test_the_examples_run(command, monkeypatch, page):
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line)
        status = command(*words).status if program == "pushopt" else subprocess.call(line.split())
        assert status == 0, line
    exec("\n".join(blocks(page, "python")), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_too_long_to_run_have_valid_flags(page):
    for line in re.findall(
        r"^    pushopt (\w+ [^[\n]*)$", page.read_text(encoding="utf-8"), re.MULTILINE
    ):
        name, *words = shlex.split(line)
        assert cli.pushopt.commands[name].make_context(name, words).params


def test_the_example_files_are_valid():
    Path("mine.toml").write_text(blocks(ROOT / "docs/evolving.md", "toml")[0])
    run = pushopt.evolve("mine.toml", generations=1, population=2, final_tries=0)
    assert run.record["settings"]["selection"] == "lexicase"
    Path("mine.json").write_text(blocks(ROOT / "docs/files.md", "json")[0])
    assert pushopt.Optimiser.load("mine.json").size == 5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub("```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\(([^)#]*)(?:#([^)]+))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_generated_files_are_up_to_date():
    check = [sys.executable, ROOT / "scripts/reference", "--check"]
    assert subprocess.run(check, capture_output=True, text=True, check=True).stdout == ""
