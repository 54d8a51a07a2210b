import json
from pathlib import Path

import numpy as np
import pytest

from support.command import cba

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the wall-following logs are not beside the checkout"
)


def replayed(*arguments):
    result = cba("replay", *arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


@needs_data
def test_three_laps_of_the_real_log_predict_the_fourth():
    figures = replayed(DATA / "wall_following.csv", "--holdout", 0.25)
    assert figures["steps"] == 4092
    assert figures["accuracy"] >= 0.97
    assert figures["inputs"] <= 100
    assert figures["wrong_autonomous"] < 0.02


def test_a_log_as_a_spreadsheet_saves_it_gives_the_same_result(tmp_path):
    rng = np.random.default_rng(0)
    rows = [(round(rng.random(), 2), rng.choice(["wet", "dry"])) for _ in range(60)]
    rows = [(gap, road, "go" if gap > 0.5 and road == "dry" else "no") for gap, road in rows]
    clean, messy = tmp_path / "clean.csv", tmp_path / "messy.csv"
    clean.write_text("gap,road,action\n" + "".join(f"{g},{r},{a}\n" for g, r, a in rows))
    lines = [
        f"{a.upper() if n % 5 == 0 else a};{n};{str(g).replace('.', ',')};{r}\r\n"
        for n, (g, r, a) in enumerate(rows)
    ]
    messy.write_text("\ufeffMy log\r\n\r\nMove;Time;Gap;Road\r\n" + "".join(lines), newline="")
    figures = replayed(clean)
    assert replayed(messy, "--label", "move", "--ignore", "time") == figures
    assert figures["inputs"] == figures["demonstrations"] + figures["corrections"] < 30
    assert figures["autonomy"] == pytest.approx(1 - figures["demonstrations"] / 60)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,action\n", [], "no rows"),
        ("x,action\n1,a\n2,a\noops,b\n", [], "line 4: x: expected a finite number"),
        ("x,action\n1,a\nnan,b\n", [], "line 3: x: expected a finite number"),
        ("x,y,action\n1,1,a\n2,1,\n3,1,b\n", [], "line 3: action: the cell is empty"),
        ("x,action\n1,a\n", ["--label", "acton"], "did you mean 'action'"),
        ("move,x\n" + "".join(f"a,{n}\n" for n in range(40)), [], "see --label"),
        ("at,x,action\n" + "".join(f"12:{n},1,a\n" for n in range(40)), [], "--ignore"),
        ("x,action\n1,a\n", ["--holdout", "1"], "--holdout"),
    ],
)
def test_bad_logs_are_explained(tmp_path, text, options, message):
    (tmp_path / "log.csv").write_text(text)
    result = cba("replay", tmp_path / "log.csv", *options)
    assert result.status == 2
    assert message in result.err
