"""Tests of when a page paints, on a clock that the tests set."""

import math

import pytest

from biasvariance.framework.paint_schedule import PaintSchedule


def create_settled_schedule(paint_seconds=0.01):
    """Return a schedule whose lab settled long before time 10, when its settings change."""
    schedule = PaintSchedule()
    schedule.record_paint(0, paint_seconds, is_final=True)
    schedule.start_task(10, has_new_settings=True)
    return schedule


@pytest.mark.parametrize("is_final", [False, True])
def test_only_a_final_result_is_painted_straight_after_a_change(is_final):
    schedule = create_settled_schedule()
    assert schedule.request_paint(10.02, is_final) == is_final
    assert not schedule.is_postponed


def test_slow_paint_after_a_computation_gets_its_own_task():
    schedule = create_settled_schedule(paint_seconds=0.07)
    assert not schedule.request_paint(10.02, is_final=True)
    assert schedule.is_postponed
    schedule.start_task(10.03, has_new_settings=False)
    assert schedule.advance_deadline < 10.03
    assert schedule.request_paint(10.1, is_final=True)


def test_slow_paint_without_a_computation_is_not_postponed():
    assert create_settled_schedule(paint_seconds=0.07).request_paint(10.003, is_final=True)


def test_quick_paint_does_not_hide_the_duration_of_a_slow_one():
    schedule = create_settled_schedule()
    schedule.record_paint(10.1, 10.17, is_final=False)
    schedule.record_paint(11, 11.002, is_final=False)
    schedule.start_task(12, has_new_settings=False)
    assert not schedule.request_paint(12.02, is_final=False)


def test_drag_cannot_prevent_every_paint():
    schedule = create_settled_schedule()
    schedule.start_task(10.03, has_new_settings=True)
    assert schedule.start_deadline == math.inf
    assert schedule.request_paint(10.2, is_final=False)


def test_slow_paints_of_partial_estimates_are_far_apart():
    schedule = create_settled_schedule()
    schedule.record_paint(10.1, 10.15, is_final=False)
    results = []
    for now in (10.5, 10.8):
        schedule.start_task(now, has_new_settings=False)
        results.append(schedule.request_paint(now, is_final=False))
    assert results == [False, True]
