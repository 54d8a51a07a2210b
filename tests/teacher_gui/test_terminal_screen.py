from rich.console import Console

from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_teacher_gui.terminal import screen
from support.seats import Bench, asking


def drawn(bench):
    console = Console(width=80, height=24)
    with console.capture() as capture:
        console.print(screen.draw(bench.screen, 24))
    return capture.get()


def test_names_are_not_markup():
    bench = Bench(Task([Feature("[red]gap", unit="m")], ["[/bold]go", "left"]), terminal=True)
    bench.seat.messenger.refuse("[blink]")
    assert all(text in drawn(bench) for text in ("[red]gap", "1.5 m", "[/bold]go", "[blink]", "Quit"))


def test_features_that_do_not_fit_are_pointed_out():
    bench = Bench(Task([Feature(f"f{n}") for n in range(20)], ["left"]))
    bench.change(queue=(asking(1, state=(0.0,) * 20),))
    assert "f11" in drawn(bench)
    assert "8 more features" in drawn(bench)
