"""The boosting lab: boosted trees on house prices, scored by cross-validation."""

from collections.abc import Sequence

import numpy as np

from biasvariance.charts.marks import make_noise_floor_rule, make_train_test_marks
from biasvariance.experiments import house_prices
from biasvariance.experiments.house_prices import (
    FOLD_COUNT,
    HouseScenario,
    RmseScores,
    find_early_stopping_round,
)
from biasvariance.experiments.moments import Estimate
from biasvariance.figures.chart import Axis, Chart, Rule, make_axis_from_zero
from biasvariance.framework.lab import ExperimentRunner, Lab, Preset, Readout, View
from biasvariance.framework.settings import ChoiceSetting, FloatSetting, IntegerSetting
from biasvariance.labs.shared import controls
from biasvariance.labs.shared.boosting_sentences import (
    MODERATE_MODEL,
    describe_learning_curve,
    describe_model,
)
from biasvariance.labs.shared.results import get_complexity_axis, make_estimate_readout
from biasvariance.models.boosting import Boosting
from biasvariance.utils.number_formatting import format_percent, format_significant

_MAX_ROUNDS = 150
_HIGH_LEARNING_RATE = 0.3  # above it, the model is also compared with `MODERATE_MODEL`
_TRAIN_FRACTIONS = (0.15, 0.25, 0.4, 0.6, 0.8, 1)


def _select_scores(scores: Sequence[RmseScores], round_indices: Sequence[int]) -> RmseScores:
    """Return the score of each run at the corresponding element of `round_indices`."""
    runs = list(zip(scores, round_indices, strict=True))
    selected = np.array(
        [[term[round_index] for term in (*run.train, *run.validation)] for run, round_index in runs]
    ).T
    return RmseScores(
        train=Estimate(*selected[:2]),
        validation=Estimate(*selected[2:]),
        truth_errors=np.array([run.truth_errors[round_index] for run, round_index in runs]),
    )


class BoostingLab(Lab):
    """Plots training and cross-validated RMSE against depth, rounds and training set size."""

    name = "boosting"
    title = "Boosting house prices"
    summary = "Size, age, distance and quality predict a price. How deep, and for how many rounds?"

    max_depth = controls.make_depth_setting(3, minimum=1, maximum=8)
    n_estimators = IntegerSetting(
        "Rounds", 60, minimum=1, maximum=_MAX_ROUNDS, help="Each round adds one tree."
    )
    learning_rate = controls.make_learning_rate_setting(0.15)
    subsample = FloatSetting(
        "Subsample",
        1.0,
        minimum=0.2,
        maximum=1,
        step=0.05,
        format=format_percent,
        help="The rows that each tree sees.",
    )
    early_stopping = ChoiceSetting(
        "Early stopping",
        "off",
        {"off": "Off", "on": "On"},
        help=f"Keep the best round, once {house_prices.PATIENCE} more have failed to beat it.",
    )
    n = IntegerSetting("Homes n", 200, minimum=50, maximum=500, step=10, placement="more")
    sigma = FloatSetting("Noise σ, $1000", 25.0, minimum=0, maximum=80, step=1, placement="more")
    seed = controls.make_seed_setting()
    tab = controls.make_tabs_setting(
        "second", {"rounds": "Against rounds", "learning": "Learning curve"}
    )

    actions = (controls.NEW_DATA_ACTION,)
    presets = (
        Preset("Stumps", {"max_depth": 1}),
        Preset("Too deep", {"max_depth": 8}),
        Preset("Too hasty", {"learning_rate": 0.9, "n_estimators": 150}),
        Preset("Stop early", {"learning_rate": 0.9, "n_estimators": 150, "early_stopping": "on"}),
        Preset("Subsample", {"max_depth": 6, "subsample": 0.5}),
        Preset("Would more homes help?", {"tab": "learning"}),
    )

    def _find_last_round(self, scores: RmseScores) -> int:
        """Return the index of the last round that the model uses, after any early stopping."""
        if self.early_stopping == "on":
            return find_early_stopping_round(scores.validation.value[: self.n_estimators])
        return self.n_estimators - 1

    def build_view(self, run: ExperimentRunner) -> View:
        scenario = HouseScenario(self.n, self.sigma, self.seed)
        depths = self.main_slider.get_slider_values(self)
        model = Boosting(_MAX_ROUNDS, self.learning_rate, subsample=self.subsample, seed=self.seed)
        study = run(house_prices.create_depth_study, scenario, model, depths)
        # Only the chart against rounds looks past the selected round, and only at one depth.
        round_counts = tuple(
            _MAX_ROUNDS if (self.tab, depth) == ("rounds", self.max_depth) else self.n_estimators
            for depth in depths
        )
        if not study.has_rounds(round_counts):
            run(study.iterate_rounds, round_counts)
        scores_by_depth = [study.get_scores(index) for index in range(len(depths))]
        round_indices = [self._find_last_round(run_scores) for run_scores in scores_by_depth]
        depth_scores = _select_scores(scores_by_depth, round_indices)
        index = depths.index(self.max_depth)
        errors = depth_scores.validation.value
        best_index = int(errors.argmin())
        y_axis = make_axis_from_zero(
            "RMSE, $1000", max(scores_by_depth[0].validation.value[0], errors.min())
        )

        def make_chart(
            title: str,
            x_axis: Axis,
            x_values: Sequence[int],
            scores: RmseScores,
            current_index: int,
            *rules: Rule,
        ) -> Chart:
            labels = ("training", "cross-validated ± 1 SE")
            min_index = int(scores.validation.value.argmin())
            marks = make_train_test_marks(
                np.array(x_values, float),
                scores.train,
                scores.validation,
                current_index,
                y_axis,
                labels,
                make_noise_floor_rule(self.sigma)._replace(side="key"),
                *rules,
            )
            description = (
                "Cross-validated RMSE is lowest, "
                f"{format_significant(scores.validation.value[min_index])}, where {x_axis.label} "
                f"is {x_values[min_index]}."
            )
            return Chart(title, description, x_axis, y_axis, marks)

        best_depth_rule = Rule(
            "x", depths[best_index], "test", f"lowest: depth {depths[best_index]}", is_optimum=True
        )
        left_chart = make_chart(
            "Against depth",
            get_complexity_axis("max_depth", depths).axis,
            depths,
            depth_scores,
            index,
            best_depth_rule,
        )
        pointer_handlers = {0: lambda pointer: {"max_depth": round(pointer.x)}}
        if self.tab == "rounds":
            stop_rules = []
            if self.early_stopping == "on":
                stop_rules.append(Rule("x", round_indices[index] + 1, "total", "stops here"))
            x_axis = Axis("round", 1, _MAX_ROUNDS, integer_ticks=True)
            right_chart = make_chart(
                "Against rounds",
                x_axis,
                range(1, _MAX_ROUNDS + 1),
                scores_by_depth[index],
                round_indices[index],
                *stop_rules,
            )
            pointer_handlers[1] = lambda pointer: {"n_estimators": round(pointer.x)}
            moderate_scores = None
            if self.learning_rate > _HIGH_LEARNING_RATE:
                (moderate_scores,) = run(
                    house_prices.score_by_size, scenario, MODERATE_MODEL, (self.n,)
                )
            sentence = describe_model(
                depth_scores,
                scores_by_depth[index],
                index,
                round_indices[index],
                sigma=self.sigma,
                moderate_scores=moderate_scores,
                has_stopped_early=round_indices[index] + house_prices.PATIENCE < self.n_estimators,
            )
            if self.early_stopping == "on":
                sentence += " These folds also chose the round, which flatters their score."
        else:
            sizes = tuple(
                round(fraction * (self.n - self.n // FOLD_COUNT)) for fraction in _TRAIN_FRACTIONS
            )
            selected_model = model.with_params(
                max_depth=depths[index], n_estimators=round_indices[index] + 1
            )
            scores_by_size = run(house_prices.score_by_size, scenario, selected_model, sizes)
            learning_curve = _select_scores(scores_by_size, [0] * len(scores_by_size))
            x_axis = Axis("homes to train on", 0, sizes[-1], integer_ticks=True)
            right_chart = make_chart(
                "Learning curve",
                x_axis,
                sizes[: len(scores_by_size)],
                learning_curve,
                len(scores_by_size) - 1,
            )
            sentence = describe_learning_curve(learning_curve, sizes)
        readouts = [
            make_estimate_readout("train", "Training RMSE", depth_scores.train, index, "train"),
            make_estimate_readout(
                "validation", "Cross-validated RMSE", depth_scores.validation, index, "test"
            ),
            Readout.from_number("floor", "Noise floor", self.sigma, detail="σ", role="noise"),
            Readout(
                "best_depth",
                "Lowest at",
                depths[best_index],
                f"depth {depths[best_index]}",
                detail=f"RMSE {format_significant(errors[best_index])}",
                role="test",
                separator="|",
            ),
            Readout(
                "rounds", "Rounds used", round_indices[index] + 1, str(round_indices[index] + 1)
            ),
        ]
        return View(
            [left_chart, right_chart],
            readouts,
            sentence,
            pointer_handlers=pointer_handlers,
            prefetch=study.iterate_rounds,
        )
