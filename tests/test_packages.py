"""Each package.xml is true."""

import ast
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

toml = pytest.importorskip("toml")
tomllib = pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "toml")
ROOT = Path(__file__).parents[1]
PACKAGES = sorted(path.parent.name for path in ROOT.glob("cba_*/setup.py"))
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ROSDEP_KEYS = {
    "backports": "python3-rosbags-pip",
    "rosbags": "python3-rosbags-pip",
    "huggingface_hub": "python3-huggingface-hub-pip",
    "PIL": "python3-pil",
    "ruamel": "python3-ruamel.yaml",
}
# Extras have no rosdep key that apt can install, and only the feature that needs one imports it.
OPTIONAL = {
    "async_timeout",  # only on Humble, where pip installs it
    "gymnasium",
    "pettingzoo",
    "irsim",
    "metaworld",
    "safetensors",
    "playwright",
    "shapely",
}


def imported(package):
    for file in (ROOT / package / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("package", PACKAGES)
def test_all_that_is_imported_is_declared(package):
    manifest = ElementTree.parse(ROOT / package / "package.xml")
    declared = {element.text for element in manifest.iter() if element.tag in ("depend", "exec_depend")}
    needed = set(imported(package)) - sys.stdlib_module_names - OPTIONAL - {package, "compression"}
    assert {
        name for name in needed if not {name, ROSDEP_KEYS.get(name, f"python3-{name}")} & declared
    } == set()


@pytest.mark.parametrize(
    "manifest", sorted(ROOT.glob("cba_*/package.xml")), ids=lambda path: path.parent.name
)
def test_it_has_the_version_of_the_project(manifest):
    assert ElementTree.parse(manifest).findtext("version") == PROJECT["version"]


def test_the_parser_that_humble_has_reads_the_settings_right():
    text = (ROOT / "pyproject.toml").read_text()
    assert toml.loads(text) == tomllib.loads(text)
