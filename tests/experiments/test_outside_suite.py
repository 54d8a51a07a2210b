"""`cba measure outside`."""

from pathlib import Path

import pytest

from cba_core.config.session_file import load_session
from cba_core.config.yaml_file import read_yaml
from cba_core.method import Model
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.sim.evaluation import assess
from cba_experiments.benchmarks.outside import outside, ways
from support.command import cba

FOLDER = Path(__file__).parents[2] / "examples" / "outside"
HELPS = read_yaml(FOLDER / "measure" / "help.yaml")


@pytest.mark.parametrize("name", HELPS)
def test_the_stated_rules_are_a_part_of_the_teachers(name):
    session, ruled = load_session(FOLDER / f"{name}.yaml", {"task": HELPS[name]["stated"]}), []
    robot = session.names[0]
    task = session.simulation.task(robot)

    class Teacher(Model):
        def predict(self, states):
            wanted = [session.acceptable(robot, state) for state in states]
            for state, own in zip(states, wanted, strict=True):
                verdict = ActiveRules.of(task, task.known(state))
                assert own[0] not in verdict.barred and (not verdict.command or verdict.command.do in own)
                ruled.append(bool(verdict.command))
            return [own[0] for own in wanted]

    assess(session.simulation, dict.fromkeys(session.names, Teacher()), 0, 0, 1 if name == "highway" else 3)
    assert any(ruled) and not all(ruled)


def test_features_made_by_hand_are_taught_in_a_few_inputs():
    result = ways(FOLDER, "spread", HELPS["spread"])["by_hand"](seed=0)
    assert result["converged"] and result["inputs.success"] < 40


class MadeUp:
    seeds = range(2)

    def run(self, experiments):
        def result(who):
            cost = {"default": 100, "rival": 500, "stated": 10, "by_hand": 30}[who]
            figures = ("seconds.success", "inputs.success", "seconds.ready", "watching.ready")
            return dict.fromkeys(figures, cost) | {"converged": who != "rival", "ready": True}

        return {(name, who): [result(who) for _ in self.seeds] for name, who in experiments}


def test_statements_cost_time_and_failures_are_said():
    (sheet,) = outside(MadeUp(), FOLDER)
    warehouse = [row[sheet.columns.index("warehouse")] for row in sheet.rows[:3]]
    assert warehouse == ["100 (100 to 100)", "500 (500 to 500); 2 failed", "50 (50 to 50)"]
    assert "0.20 of the best" in sheet.note


def test_a_folder_without_the_tasks_is_refused(tmp_path):
    refused = cba("measure", "outside", "--tasks", tmp_path)
    assert refused.status == 2 and "help.yaml" in refused.err
