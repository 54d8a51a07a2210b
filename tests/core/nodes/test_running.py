from cba_core.nodes.running import align_timers, every
from cba_experiments.rigs.processes import probe


def test_aligning_timers_does_not_revive_a_cancelled_one(domain):
    with probe(domain) as ros:
        timers = [every(ros.node, 1.0, print) for _ in range(2)]
        timers[0].cancel()
        align_timers([ros.node])
        assert [timer.is_canceled() for timer in timers] == [True, False]
