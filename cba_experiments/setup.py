"""For colcon only. pip and uv build the whole repository from pyproject.toml."""

from pathlib import Path
from runpy import run_path

from setuptools import setup

setup(
    **run_path(str(Path(__file__).resolve().parents[1] / "cmake" / "colcon_setup.py"))["arguments"](
        "cba_experiments"
    )
)
