"""What each Python package's setup.py tells colcon, read from pyproject.toml so that it is said once."""

import tomllib
from pathlib import Path
from typing import Any

from setuptools import find_packages


def arguments(package: str) -> dict[str, Any]:
    settings = tomllib.loads((Path(__file__).resolve().parents[1] / "pyproject.toml").read_text())
    project, nodes = settings["project"], settings["tool"]["cba"]["nodes"]
    groups = {"console_scripts": project["scripts"] | nodes, **project["entry-points"]}
    source = Path(package)
    data = [
        path for pattern in ("**/*", "config/sessions/*") for path in source.glob(pattern) if path.is_file()
    ]
    shared = {
        "share/ament_index/resource_index/packages": [f"resource/{package}"],
        f"share/{package}": ["package.xml"],
        f"share/{package}/launch": [str(path) for path in Path("launch").glob("*.launch.py")],
        f"share/{package}/config": [str(path) for path in Path("config").glob("*.yaml")],
    }
    return {
        "name": package,
        "version": project["version"],
        "packages": find_packages(),
        "package_data": {
            package: [str(p.relative_to(source)) for p in data if p.suffix not in (".py", ".pyc")]
        },
        "data_files": [(folder, files) for folder, files in shared.items() if files],
        "entry_points": {
            group: [
                f"{name} = {target}" for name, target in entries.items() if target.startswith(f"{package}.")
            ]
            for group, entries in groups.items()
        },
    }
