"""An RViz layout that fits a session: the camera on its scene, and its real robots' map and lasers."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np

from cba_core.config.session import Session
from cba_core.config.yaml_file import read_yaml
from cba_core.errors import InputError
from cba_core.task.parameter import Parameter
from cba_core.teacher.bodies import describe_bodies

_PIXELS = 690  # of the window that the layout leaves to the view, less room for the caption
_METRES_AROUND = 4.0  # across the view of a real robot


def layout_in(folder: Path, session: Session) -> Path:
    """One that is there is kept, with whatever its user has saved in it."""
    real = [body for body in describe_bodies(session).values() if body["frame"]]
    file = folder / ("robots.rviz" if real else "scene.rviz")
    if not file.exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(_layout(session, real), indent=2))  # which is YAML too
        except OSError as error:
            raise InputError(f"{folder}: cannot write a session here: {error.strerror}") from None
    return file


def _layout(session: Session, real: list[dict]) -> dict:
    layout: dict = read_yaml(Path(str(files("cba_teacher_gui") / "cba.rviz")))
    manager, domain = layout["Visualization Manager"], session.simulation
    manager["Displays"][0]["Enabled"] = bool(real)
    if real:
        # Many robots have no map, and RViz shows nothing in a frame that does not exist.
        manager["Global Options"]["Fixed Frame"] = real[0]["fixed_frame"] or real[0]["frame"]
        manager["Views"]["Current"] |= {"Scale": _PIXELS / _METRES_AROUND}
    manager["Displays"] += [
        {
            "Class": "rviz_default_plugins/LaserScan",
            "Name": topic,
            "Enabled": True,
            "Size (m)": 0.03,
            "Color Transformer": "FlatColor",  # or a laser without intensities is white on white
            "Color": "28; 36; 48",
            "Topic": {"Value": topic, "Reliability Policy": "Best Effort"},
        }
        for topic in sorted({topic for body in real for topic in body["scans"]})
    ]
    world = domain.world(np.random.default_rng(0), domain.robots) if domain and domain.virtual else None
    if world and not real and (scene := world.scene()):
        left, bottom, right, top = scene.bounds
        scale = _PIXELS / max(right - left, top - bottom)
        manager["Views"]["Current"] |= {"Scale": scale, "X": (left + right) / 2, "Y": (bottom + top) / 2}
    parameters = (one for task in session.tasks.values() for own in task.parameters.values() for one in own)
    if place := next((one for one in parameters if one.point), None):
        manager["Views"]["Current"] = _view_of(place)
    return layout


def _view_of(place: Parameter) -> dict:
    """Return a view of a place's bounds. A height can be set only in one that is not from straight above."""
    low, high = np.array(place.low), np.array(place.high)
    centre = dict(zip("XYZ", ((low + high) / 2).tolist(), strict=False))
    span = float(max(high - low)) or _METRES_AROUND
    if place.point == 2:
        return {"Class": "rviz_default_plugins/TopDownOrtho", "Scale": _PIXELS / span, **centre}
    angles = {"Pitch": 0.7, "Yaw": -1.2}
    return {"Class": "rviz_default_plugins/Orbit", "Distance": 2 * span, "Focal Point": centre, **angles}
