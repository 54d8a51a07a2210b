"""The reference pages keep up with the code."""

import re
import shlex
from pathlib import Path

import pytest

from cba_bringup.cli import EXAMPLES, cba
from cba_core.config.session_file import _schema

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def keys(schema):
    for key, value in schema.items():
        if key == "properties":
            yield from value
        if isinstance(value, dict):
            yield from keys(value)


def test_every_command_and_session_key_is_documented():
    commands, session_file = (
        (ROOT / "docs" / name).read_text() for name in ("commands.md", "session-file.md")
    )
    assert [name for name in cba.list_commands(None) if f"`cba {name}" not in commands] == []
    code = " ".join(re.findall(r"`[^`]+`", session_file))
    assert [key for key in keys(_schema()) if not re.search(rf"\b{key}\b", code)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_python_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1], names)
    assert names["learner"].decide(names["state"]).parameters["steer"] == pytest.approx(0.4, abs=0.1)


@pytest.mark.parametrize("name", cba.list_commands(None))
def test_each_command_has_an_example_that_it_accepts(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "navigation2").mkdir()
    program, called, *arguments = shlex.split(EXAMPLES[name])
    assert (program, called) == ("cba", name)
    cba.get_command(None, name).make_context(name, arguments)
