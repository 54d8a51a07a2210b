import os

from cba_teacher_gui.terminal.keyboard import RepeatFilter, read_keys


def presses(timed_keys):
    """What gets through when keys come at the given hundredths of a second."""
    repeats = RepeatFilter()
    passed = [repeats.feed(list(timed_keys.get(tick, "")), tick / 100) for tick in range(400)]
    return "".join(key for batch in passed for key, _ in batch)


def test_a_held_key_counts_once():
    assert presses({0: "w"} | dict.fromkeys(range(50, 300, 4), "w")) == "w"


def test_a_key_that_is_tapped_counts_each_time():
    assert presses({0: "w", 40: "w", 80: "w", 85: "a", 300: "a"}) == "wwwaa"


def test_a_stop_is_never_held_back_or_dropped():
    repeats = RepeatFilter()
    assert [repeats.feed(["x"], now) for now in (0.0, 0.5)] == [[("x", 0.0)], [("x", 0.5)]]


def test_escape_sequences_are_not_read_as_letters():
    source, sink = os.pipe()
    os.write(sink, b"\x1b[A\x1bOB\x1b[15~\x1bw\x1b")
    assert read_keys(source) == ["up", "down", "\x1b[15~", "\x1bw", "escape"]
    assert read_keys(source) == []


def test_pasted_text_can_only_stop_the_robots():
    source, sink = os.pipe()
    for text, keys in ((b"W\r", ["w", "enter"]), (b"run now\r", []), (b"next run\r", ["x"])):
        os.write(sink, text)
        assert read_keys(source) == keys
