"""The search for terms goes on behind the next answers, and the policy is still a function of the lessons alone."""

import threading

import numpy as np

from cba_core import Feature, Task
from cba_core.method import Lesson
from cba_core.methods.chain import make_method
from cba_core.methods.examples import milestone
from cba_core.methods.objects.search import Search
from cba_core.storage.plain_data import to_plain

TASK = Task([Feature("cars", each=[Feature("x"), Feature("y")], most=2)], ["left", "right"])
STATES = TASK.check_states(np.random.default_rng(0).uniform(-5, 5, (40, 1, 2, 2)).tolist())
LESSONS = [Lesson(state, "left" if state[0][0][1] > 0 else "right") for state in STATES]
DUE = milestone(30)


def test_no_answer_waits_for_a_search_to_begin_and_a_resumed_session_has_the_same_policy(monkeypatch):
    taught = make_method("default", TASK, 0)
    taught.fit(LESSONS[: DUE - 1])
    searchers, begun = [], threading.Event()

    def terms(search, usual=Search.terms):
        searchers.append(threading.current_thread())
        begun.set()
        return usual(search)

    monkeypatch.setattr(Search, "terms", terms)
    models = {DUE: taught.fit(LESSONS[:DUE])}
    assert begun.wait(60)
    models[DUE + 1] = taught.fit(LESSONS[: DUE + 1])
    assert len(searchers) == 1 and searchers != [threading.current_thread()]
    for count, model in models.items():
        assert to_plain(model) == to_plain(make_method("default", TASK, 0).fit(LESSONS[:count]))
