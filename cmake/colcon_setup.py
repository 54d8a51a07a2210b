"""What each Python package's setup.py tells colcon, read from pyproject.toml so that it is said once.

Run as a program, it lists the libraries for pip to install beside an installed ROS.
"""

import sys
from pathlib import Path
from typing import Any

from setuptools import find_packages

if sys.version_info >= (3, 11):
    import tomllib
else:
    import toml as tomllib  # It has a rosdep key, which tomli has not.

SETTINGS = tomllib.loads((Path(__file__).resolve().parents[1] / "pyproject.toml").read_text())


def arguments(package: str) -> dict[str, Any]:
    project, nodes = SETTINGS["project"], SETTINGS["tool"]["cba"]["nodes"]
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


if __name__ == "__main__":
    needed = SETTINGS["project"]["dependencies"] + SETTINGS["project"]["optional-dependencies"]["vision"]
    # The messages of Humble, Jazzy and Kilted from apt are compiled against numpy 1.
    print(
        *(name for name in needed if not name.startswith("ros-")),
        "numpy<2; python_version < '3.13'",
        sep="\n",
    )
