"""The session caches only finished experiments, and markup escapes all text."""

import pytest

from biasvariance.framework import markup
from biasvariance.framework.lab import Lab, View
from biasvariance.framework.session import Session
from biasvariance.framework.settings import IntegerSetting
from biasvariance.utils.generators import Pending


class CountingLab(Lab):
    limit = IntegerSetting("Limit", 3, minimum=0, maximum=100)

    def build_view(self, run):
        return View([], [], str(run(count_steps, self.limit)))


executed_steps = []


def count_steps(limit):
    for step in range(limit + 1):
        if step == 13:
            raise ArithmeticError
        executed_steps.append((limit, step))
        yield step


def test_stale_job_is_dropped_and_finished_job_is_cached():
    executed_steps.clear()
    session = Session()
    assert (session.build_view(CountingLab({"limit": 9})).sentence, session.is_settled) == (
        "0",
        False,
    )
    assert session.run_to_completion(CountingLab({"limit": 2})).sentence == "2"
    session.run_to_completion(CountingLab({"limit": 1}))
    assert session.build_view(CountingLab({"limit": 2})).sentence == "2"
    assert executed_steps == [(9, 0), (2, 0), (2, 1), (2, 2), (1, 0), (1, 1)]
    assert session.get_cached_view(CountingLab({"limit": 9})) is None


def test_failed_experiment_is_not_cached():
    session = Session()
    for _ in range(2):
        with pytest.raises(ArithmeticError):
            session.run_to_completion(CountingLab({"limit": 20}))


def test_markup_escapes_html():
    sentence = markup.mark_role("bias", "<i>") + "<script>"
    assert markup.to_html(sentence) == '<b class="bias">&lt;i&gt;</b>&lt;script&gt;'
    assert "<img" not in markup.render_table([["<img>"], ["<img>"]], "<img>")


class SlowStartLab(CountingLab):
    def build_view(self, run):
        return View([], [], str(run(count_steps_after_pauses, self.limit)))


def count_steps_after_pauses(limit):
    yield from [Pending.RESULT] * 2
    yield from count_steps(limit)


def test_start_view_takes_one_step_past_its_deadline_and_continues_later():
    executed_steps.clear()
    session, lab = Session(), SlowStartLab({"limit": 2})
    assert [session.start_view(lab, deadline=0) for _ in range(2)] == [None, None]
    assert (executed_steps, session.is_settled) == ([], False)
    assert [session.start_view(lab, deadline=0).sentence for _ in range(2)] == ["0", "0"]
    assert executed_steps == [(2, 0)]
    assert Session().start_view(lab, deadline=float("inf")).sentence == "0"
