"""Tests the markup of a still."""

from xml.etree import ElementTree

import numpy as np

from biasvariance.figures.chart import Axis, Chart, Curve, Points
from biasvariance.figures.theme import Theme
from biasvariance.sitegen.static_charts import render_static_chart


def parse_still(marks, description=""):
    chart = Chart("", description, Axis("x", 0, 4), Axis("y", 0, 10), marks)
    return ElementTree.fromstring("".join(render_static_chart(chart, Theme())))


def test_marker_is_written_once_in_percent_of_the_plot_area():
    (circle,) = parse_still([Points([1], [2], "train")]).iter("circle")
    assert (circle.get("cx"), circle.get("cy")) == ("25.0%", "80.0%")


def test_text_is_escaped():
    text = '<b> & "c"'
    still = parse_still([Curve([0, 1], [0, 1], "fit", label=text)], description=text)
    assert still.get("aria-label") == text
    assert text in still.itertext()


def test_empty_curve_draws_nothing():
    still = parse_still([Curve(np.empty(0), np.empty(0), "fit")])
    assert ElementTree.tostring(still) == ElementTree.tostring(parse_still([]))
