"""What a teacher has stated, and what a statement would do to the lessons before it is made."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from cba_core.enums import SettingKey
from cba_core.errors import InputError
from cba_core.kinds.digits import rounded
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.records import Receipt
from cba_core.storage.entries.lessons import Label
from cba_core.task import Task
from cba_core.task.expressions import Expression, Names, written
from cba_core.task.statements import Definition, Rule, Statement
from cba_core.teacher.inputs.statements import write_say
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.tabs import Draft
from cba_core.teacher.seat.view import View

_LISTED = 20  # lessons that disagree with a draft
_TRIED = 2000  # the newest lessons, on which a draft is tried


def say(seat: Seat, draft: Draft) -> None:
    def then(receipt: Receipt) -> None:
        seat.tabs.stated += receipt.accepted

    if seat.focus.task is None:
        raise InputError("There is no robot on screen to state it for.")
    draft.check_current(seat.view.log.said(seat.focus.task.name))
    said = write_say(draft.statement(seat.view.log.told(seat.focus.task)), draft.replaces)
    seat.messenger.configure(SettingKey.SAY, said, _subject(seat), then=then)


def unsay(seat: Seat, ref: str) -> None:
    seat.messenger.configure(SettingKey.UNSAY, ref, _subject(seat))


def _subject(seat: Seat) -> str:
    """Return the name of the skill whose question is on screen, or else that of the robot."""
    policy = seat.focus.record.policy if seat.focus.record else ""
    return policy if policy in seat.view.session.get("skills", ()) else seat.focus.name


def statements(seat: Seat) -> dict[str, Any] | None:
    """Return the statements for the robot on screen. Those of the session file have no ref, and are changed there."""
    if (task := seat.focus.task) is None:
        return None
    said = seat.view.log.said(task.name)
    filed: list[Statement] = [*task.definitions, *task.rules]
    adopted = {ref: one for ref, one in said.items() if isinstance(one, Rule) and one.adopted}
    newest = (one for one in reversed(said.items()) if one[0] not in adopted)
    stated = [*newest, *(("", one) for one in filed), *adopted.items()]
    told = seat.view.log.told(task)
    typed = seat.tabs.draft
    return {
        "rows": [
            {
                "sentence": told.words.of(one).plain(),
                "fault": told.faults.get(one, ""),
                "draft": asdict(Draft.of(one, ref)),
            }
            for ref, one in stated
        ],
        "stated": seat.tabs.stated,
        "actions": task.actions,
        "samples": [task.describe(choice) for choice in task.samples],
        "names": _names(told),
        "preview": _preview(seat.view, typed, task, said) if typed and typed.text.strip() else None,
    }


def _while_unseen(task: Task, rule: Rule) -> str:
    """Return a warning if a `never` compares a value that may be unseen, and does not say what then."""
    used = Expression(rule.when).names
    unseen = [written(f.name) for f in task.features if f.name in used and f.unseen is not None]
    silent = [name for name in unseen if f"seen({name})" not in rule.when]
    if not silent or task.words.of(rule).covers_unseen:
        return ""
    name = silent[0]
    return f" While {name} is not seen, it has no value. To forbid then too, add: or not seen({name})"


def _names(task: Task) -> str:
    def named(feature: Any) -> str:
        about = [
            feature.label,
            feature.unit,
            *map(repr, feature.codes),
            *(f".{written(o.name)}" for o in feature.each or ()),
        ]
        name = written(feature.name)
        return f"{name} ({', '.join(filter(None, about))})" if any(about) else name

    usable = (f for f in task.features if f.kind.numeric or f.each or f.point)
    groups = (
        f"{group.name} ({', '.join(f'.{written(one.name)}' for one in (*group.attributes, group.owner) if one)})"
        for group in task.groups
    )
    return ", ".join([*map(named, usable), *groups, *task.define])


def _preview(view: View, typed: Draft, task: Task, said: dict[str, Statement]) -> dict[str, Any]:
    """Return the draft in words, and what it would do. The words stay while a number in them is refused."""
    now, sentence = view.log.told(task), None
    try:
        if typed.numbers:
            sentence = now.words.of(typed.as_written()).plain()
        typed.check_current(said)
        draft = typed.statement(now)
        told = task.told(tuple((said | {typed.replaces: draft}).values()))
    except InputError as error:
        return {"sound": False, "sentence": sentence, "text": str(error), "lessons": []}
    words = {"sentence": sentence or now.words.of(draft).plain(), "expression": draft.text}
    return {"sound": True, **words, **_effect(view, draft, task, told)}


def _effect(view: View, draft: Statement, task: Task, told: Task) -> dict[str, Any]:
    own = [
        e for e in view.log.standing() if e.policy in view.tasks and view.tasks[e.policy].name == task.name
    ]
    known = [(entry, told.known(entry.state)) for entry in own[-_TRIED:]]
    if isinstance(draft, Definition):
        values = [x for _, names in known if abs(x := names[draft.name]) < 1e30]
        text = (
            f"In the lessons it runs from {rounded(min(values), 3)} to {rounded(max(values), 3)}."
            if values
            else ""
        )
        return {"text": text or "No lesson has a value for it yet.", "lessons": []}
    fitting = [(entry, names) for entry, names in known if _applies(told, draft, entry, names)]
    against = [entry for entry, _ in fitting if _disagrees(told, draft, entry)]
    verb = "disagrees" if len(against) == 1 else "disagree"
    count = f"{len(against)} of them {verb}" if against else "none disagrees"
    warning = _while_unseen(task, draft) if draft.never else _outranked(told, draft, fitting)
    return {
        "text": f"It applies to {len(fitting)} of {len(known)} lessons, and {count}.{warning}",
        "lessons": [
            {
                "id": e.ref,
                "text": f"#{view.log.numbers[e.ref]} {task.describe(e.action)}: {wording.state(task, e.state)}",
            }
            for e in against[-_LISTED:]
        ],
    }


def _applies(told: Task, rule: Rule, lesson: Label, names: Names) -> bool:
    """A rule about an action's values applies only to a lesson that has such values."""
    if rule in told.value_rules:
        choice = told.parse(lesson.action)
        return choice.action == rule.never and rule.applies(told.with_values(names, choice))
    return rule.applies(names)


def _disagrees(told: Task, rule: Rule, lesson: Label) -> bool:
    """Return whether a lesson goes against a rule that applies to it, whatever the other rules say."""
    if rule.never:
        return told.action(lesson.action).name == rule.never
    return not told.agree(rule.do, lesson.action)


def _outranked(told: Task, rule: Rule, fitting: Sequence[tuple[Label, Names]]) -> str:
    """Return a warning if other rules keep a `do` rule from deciding."""
    if barring := told.always_forbids(rule):
        return f" It can never fire, because another rule forbids that wherever it applies. {told.words.of(barring)}"
    actives = [ActiveRules.of(told, names) for _, names in fitting]
    choice = told.parse(rule.do)
    others = (one.forbidding(told, choice) or one.command for one in actives if one.command != rule)
    if not (winners := list(filter(None, others))):
        return ""
    first = told.words.of(winners[0])
    return (
        f" In {len(winners)} of the {len(fitting)} it cannot fire, because another rule comes first. {first}"
    )
