"""Builds a robot's own messages, services and actions into an environment that has ROS from wheels."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from cba_core.errors import Failure, InputError, unknown
from cba_core.nodes import distribution

_FOREIGN_TYPE = re.compile(r"^\s*([a-z]\w*)/(?:msg/)?[A-Z]", re.MULTILINE)
_TOOLS = "ament-cmake ament-cmake-gmock ament-cmake-gtest ament-cmake-include-directories ament-cmake-pytest"
_TOOLS += " ament-cmake-ros ament-package rosidl-core-generators rosidl-default-generators"
_OWN_TOOLS = {"jazzy": "fastrtps-cmake-module python-cmake-module", "kilted": "ament-cmake-ros-core"}
# These have wheels, which cba itself does not need.
_WITH_WHEELS = ("actionlib_msgs", "shape_msgs", "stereo_msgs", "trajectory_msgs")
_MANIFEST = """<package format="3"><name>{name}</name><version>0.0.0</version><description>Built by cba</description>
<maintainer email="nobody@example.org">unknown</maintainer><license>as its source</license>
<buildtool_depend>ament_cmake</buildtool_depend><member_of_group>rosidl_interface_packages</member_of_group></package>"""


@dataclass(frozen=True)
class Package:
    name: str
    folder: Path
    files: Sequence[Path]

    @property
    def needs(self) -> set[str]:
        """The packages that its definitions use. Its package.xml may name more, for its C++ code."""
        named = {
            name for file in self.files for name in _FOREIGN_TYPE.findall(file.read_text("utf-8", "replace"))
        }
        return named - {self.name}


def find_packages(folder: Path) -> dict[str, Package]:
    packages: dict[str, Package] = {}
    for manifest in sorted(folder.rglob("package.xml")):
        files = [
            file
            for kind in ("msg", "srv", "action")
            for file in sorted(manifest.parent.glob(f"{kind}/*.{kind}"))
        ]
        parents = manifest.relative_to(folder).parents
        if not files or any((folder / parent / "COLCON_IGNORE").exists() for parent in parents):
            continue
        try:
            name = (ElementTree.parse(manifest).findtext("name") or "").strip()
        except ElementTree.ParseError as error:
            raise InputError(f"{manifest}: it is no XML ({error})") from None
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
            raise InputError(f"{manifest}: name: {name!r} is not the name of a ROS package")
        if strange := [file for file in files if not re.fullmatch("[A-Z][A-Za-z0-9]*", file.stem)]:
            raise InputError(f"{strange[0]}: expected a name such as DockStatus")
        if packages.setdefault(name, Package(name, manifest.parent, files)).folder != manifest.parent:
            raise InputError(f"{name} is in both {packages[name].folder} and {manifest.parent}; remove one")
    if not packages:
        raise InputError(f"{folder}: it holds no package.xml beside a folder named msg, srv or action")
    return packages


def in_order(packages: Mapping[str, Package], wanted: Sequence[str]) -> list[Package]:
    """Each after those that it needs. What came from a wheel, or with cba, is never replaced."""
    if strangers := [name for name in wanted if name not in packages]:
        raise InputError(unknown("package", strangers[0], packages))
    graph: dict[str, set[str]] = {}
    waiting = [name for name in wanted or packages if not _is_given(name)]
    while waiting:
        package = packages[waiting.pop()]
        needs = {name for name in package.needs if not _is_given(name)}
        if missing := sorted(name for name in needs - packages.keys() if not _is_built(name)):
            raise InputError(
                f"{package.name} needs {', '.join(missing)}; put the source of that in the folder too"
            )
        graph[package.name] = needs & packages.keys()
        waiting += graph[package.name] - graph.keys()
    try:
        return [packages[name] for name in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        raise InputError(f"these packages need each other: {', '.join(error.args[1][1:])}") from None


def _is_given(name: str) -> bool:
    return name in (*_WITH_WHEELS, "cba_msgs", "tf2_msgs") or any(metadata.distributions(name=f"ros-{name}"))


def _is_built(name: str) -> bool:
    return (Path(sys.prefix) / "share" / name / "cmake").is_dir()


def build(packages: Sequence[Package], tell: Callable[[str], None]) -> None:
    with TemporaryDirectory() as scratch:
        tell("Installing ROS's message generators from PyPI")
        _install_tools(Path(scratch), {name for package in packages for name in package.needs})
        for package in packages:
            tell(f"Building {package.name}, with {len(package.files)} definitions")
            _build(package, Path(scratch) / package.name)


def _install_tools(scratch: Path, needs: set[str]) -> None:
    """Install the build tools with a pip of their own. Nothing that is installed changes its version."""
    release = distribution.name()
    names = [*_TOOLS.split(), *_OWN_TOOLS.get(release, "").split(), *needs.intersection(_WITH_WHEELS)]
    wanted = [f"ros-{release}-{name.replace('_', '-')}" for name in names]
    held = {
        one.name: one.version
        for one in metadata.distributions()
        if one.name.startswith(("ros-", "ros_", "numpy"))
    }
    (scratch / "held.txt").write_text("".join(f"{name}=={version}\n" for name, version in held.items()))
    _run("pip", sys.executable, "-m", "venv", scratch / "pip")
    pip = scratch / "pip/bin/pip", "--python", sys.executable, "install", "--constraint", scratch / "held.txt"
    _run("pip", *pip, *wanted, "catkin_pkg", "setuptools", "cmake>=3.21,<4")


def _build(package: Package, source: Path) -> None:
    """Build a package from its definitions alone. None of its own code is run."""
    files = [file.relative_to(package.folder) for file in package.files]
    for file in files:
        (source / file).parent.mkdir(parents=True, exist_ok=True)
        (source / file).write_text((package.folder / file).read_text("utf-8-sig", "replace"), "utf-8")
    needs = sorted(package.needs)
    (source / "package.xml").write_text(_MANIFEST.format(name=package.name))
    lines = [
        "cmake_minimum_required(VERSION 3.21)",
        f"project({package.name})",
        *(f"find_package({name} REQUIRED)" for name in needs),
        f"rosidl_generate_interfaces({package.name} {' '.join(map(str, files))} DEPENDENCIES {' '.join(needs)})",
        f"ament_export_dependencies(rosidl_default_runtime {' '.join(needs)})",
        "ament_package()",
    ]
    (source / "CMakeLists.txt").write_text("\n".join(lines))
    settings = {
        "BUILD_TESTING": "OFF",
        "CBA_INTERFACES": "ON",
        "CMAKE_INSTALL_PREFIX": sys.prefix,
        "CMAKE_PROJECT_INCLUDE": Path(__file__).with_name("wheel.cmake"),
        "Python3_EXECUTABLE": sys.executable,
    }
    cmake, built = Path(sys.prefix) / "bin" / "cmake", source / "build"
    _run(package.name, cmake, "-S", source, "-B", built, *(f"-D{key}={x}" for key, x in settings.items()))
    _run(package.name, cmake, "--build", built, "--parallel", os.cpu_count() or 1, "--target", "install")


def _run(what: str, *command: object) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{what} failed:\n" + "\n".join((done.stderr or done.stdout).splitlines()[-25:]))
