"""The session's health, for /diagnostics."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from cba_core.enums import Activity
from cba_core.teacher.state import TeachingState


def diagnose(teaching: TeachingState, problem: str) -> DiagnosticArray:
    name = teaching.session.name
    stopped = teaching.control.stopped
    figures = {
        "revision": teaching.log.revision,
        "inputs": teaching.log.inputs,
        "open requests": len(teaching.queue),
    }
    teacher = DiagnosticStatus(
        level=DiagnosticStatus.ERROR
        if problem
        else DiagnosticStatus.WARN
        if stopped
        else DiagnosticStatus.OK,
        name=f"{name}: teacher",
        message=problem or ("stopped" if stopped else "recording"),
        values=[KeyValue(key=key, value=str(value)) for key, value in figures.items()],
    )
    levels = {
        Activity.OFFLINE: DiagnosticStatus.STALE,
        **dict.fromkeys((Activity.NO_BODY, Activity.STOPPING), DiagnosticStatus.WARN),
    }
    robots = [
        DiagnosticStatus(
            level=levels.get(member.activity, DiagnosticStatus.OK),
            name=f"{name}: {robot}",
            message=f"{member.activity}: {member.hold}" if member.hold else member.activity,
            hardware_id=robot,
        )
        for robot, member in teaching.members.items()
    ]
    return DiagnosticArray(status=[teacher, *robots])
