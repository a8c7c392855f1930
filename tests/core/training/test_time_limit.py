import os
import signal

import pytest

from capt.core.errors import StoppedEarly
from capt.core.signals import stop_requests, time_limit, unless_late


def test_a_loop_that_is_out_of_time_does_one_piece_of_work_and_no_more():
    with time_limit(0), stop_requests() as stop:
        stop.check()
        assert [stop(), stop()] == [False, True]
        with pytest.raises(StoppedEarly, match="time limit"):
            stop.check()
    with time_limit(5), stop_requests() as stop:
        assert [stop(), stop()] == [False, False]


def test_only_the_first_stage_begins_when_the_time_is_up():
    begun = []
    with time_limit(0), pytest.raises(StoppedEarly):
        for stage in range(3):
            with unless_late():
                begun.append(stage)
    assert begun == [0]


def test_a_signal_before_an_inner_loop_is_seen_by_it_and_is_not_lost_after_it():
    seen = []
    with pytest.raises(StoppedEarly, match="signal"), stop_requests():
        os.kill(os.getpid(), signal.SIGUSR1)
        with stop_requests() as stop:
            seen.append(stop())
        seen.append("the outer block goes on")
    assert seen == [True, "the outer block goes on"]
