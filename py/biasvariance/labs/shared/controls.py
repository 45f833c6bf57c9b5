"""Settings and actions that several labs share. `options` are passed to the setting's class."""

from typing import Any

from biasvariance.experiments.true_functions import TRUE_FUNCTIONS
from biasvariance.framework.lab import Action
from biasvariance.framework.settings import ChoiceSetting, FloatSetting, IntegerSetting, Placement
from biasvariance.models.registry import get_parameter_spec

MAX_SEED = 2**32 - 1
TRUTH_OPTIONS = {name: name.capitalize() for name in TRUE_FUNCTIONS}

TEXTBOOK_SETTINGS = {"n": 20, "design": "fixed", "score": "training", "datasets": 400}

NEW_DATA_ACTION = Action(
    "new-data", "New data", lambda lab: {"seed": (lab.seed + 1) % (MAX_SEED + 1)}
)


def make_truth_setting(default: str = "sine", **options: Any) -> ChoiceSetting:
    """Return the choice of true function."""
    return ChoiceSetting(
        "True function", default, TRUTH_OPTIONS, help="What the data come from.", **options
    )


def make_n_setting(
    default: int = 30, minimum: int = 10, maximum: int = 500, **options: Any
) -> IntegerSetting:
    """Return the slider for the training set size."""
    return IntegerSetting(
        "Training points n",
        default,
        minimum=minimum,
        maximum=maximum,
        help="Rows in a training set.",
        **options,
    )


def make_sigma_setting(default: float = 0.3, minimum: float = 0, **options: Any) -> FloatSetting:
    """Return the slider for the standard deviation of the noise."""
    help_text = "The standard deviation of the noise in each label."
    return FloatSetting(
        "Noise σ", default, minimum=minimum, maximum=2, step=0.01, help=help_text, **options
    )


def make_degree_setting(
    default: int = 3, minimum: int = 0, maximum: int = 20, **options: Any
) -> IntegerSetting:
    """Return the slider for the polynomial degree."""
    help_text = "A higher degree lets the polynomial bend more."
    return IntegerSetting(
        "Degree", default, minimum=minimum, maximum=maximum, help=help_text, **options
    )


def make_alpha_setting(
    default: float = 0.1, minimum: float = 1e-4, maximum: float = 1e3, **options: Any
) -> FloatSetting:
    """Return the logarithmic slider for the penalty, which decreases from left to right."""
    help_text = "What large coefficients cost. A smaller penalty is more flexible."
    return FloatSetting(
        "Penalty α",
        default,
        minimum=minimum,
        maximum=maximum,
        step=0.25,
        log=True,
        reverse=True,
        help=help_text,
        **options,
    )


def make_l1_ratio_setting(**options: Any) -> FloatSetting:
    """Return the slider for the elastic net's L1 fraction."""
    help_text = "The lasso's share of the penalty; the rest is ridge."
    return FloatSetting(
        "Lasso share",
        0.5,
        minimum=0.05,
        maximum=1,
        step=0.05,
        help=help_text,
        placement="more",
        **options,
    )


def make_learning_rate_setting(default: float, **options: Any) -> FloatSetting:
    """Return the slider for the learning rate of boosting."""
    help_text = "How much of each new tree is added."
    return FloatSetting(
        "Learning rate", default, minimum=0.01, maximum=1, step=0.01, help=help_text, **options
    )


def make_datasets_setting(
    default: int = 200, maximum: int = 1000, **options: Any
) -> IntegerSetting:
    """Return the slider for the number of simulated training sets."""
    help_text = "How many training sets are drawn. More give sharper estimates."
    return IntegerSetting(
        "Data sets",
        default,
        minimum=10,
        maximum=maximum,
        step=10,
        help=help_text,
        placement="more",
        **options,
    )


def make_design_setting(default: str = "stratified", **options: Any) -> ChoiceSetting:
    """Return the choice of how the training x values are sampled."""
    labels = {"stratified": "Stratified", "fixed": "Fixed grid", "random": "Random"}
    help_text = "Stratified puts one random x in each of n equal cells."
    return ChoiceSetting("Training x", default, labels, help=help_text, placement="more", **options)


def make_score_setting(**options: Any) -> ChoiceSetting:
    """Return the choice of where test error is averaged."""
    labels = {"range": "Over the whole range", "training": "At the training x"}
    help_text = "Where test error is averaged."
    return ChoiceSetting(
        "Score error", "range", labels, help=help_text, placement="more", **options
    )


def make_seed_setting(**options: Any) -> IntegerSetting:
    """Return the text input for the random seed."""
    help_text = "The same seed always gives the same data."
    return IntegerSetting(
        "Seed",
        1,
        minimum=0,
        maximum=MAX_SEED,
        is_text_input=True,
        help=help_text,
        placement="more",
        **options,
    )


def make_tabs_setting(
    placement: Placement, labels: dict[str, str], **options: Any
) -> ChoiceSetting:
    """Return tabs that select the chart at `placement`. The first tab is the default."""
    return ChoiceSetting(
        "View", next(iter(labels)), labels, tabs=True, placement=placement, **options
    )


def make_neighbors_setting(
    default: int, maximum: int, step: int = 1, **options: Any
) -> IntegerSetting:
    """Return the slider for k, which is at most the lab's n and decreases from left to right."""
    help_text = "How many nearby points are averaged. Fewer is more flexible."
    options.setdefault("dynamic_maximum", lambda lab: lab.n)
    return IntegerSetting(
        "Neighbours k",
        default,
        minimum=1,
        maximum=maximum,
        step=step,
        reverse=True,
        help=help_text,
        **options,
    )


def make_depth_setting(default: int, minimum: int, maximum: int, **options: Any) -> IntegerSetting:
    """Return the slider for the maximum tree depth."""
    help_text = "How many splits lead to a leaf. Deeper is more flexible."
    return IntegerSetting(
        "Tree depth", default, minimum=minimum, maximum=maximum, help=help_text, **options
    )


def make_basis_setting(*names: str, **options: Any) -> ChoiceSetting:
    """Return the choice among ridge's bases `names`, or among all if there are none."""
    labels = {name: name.capitalize() for name in names or get_parameter_spec("basis").choices}
    help_text = "The terms whose coefficients are kept small."
    return ChoiceSetting("Basis", "legendre", labels, help=help_text, **options)


def make_df_setting(**options: Any) -> FloatSetting:
    """Return the slider for a spline's degrees of freedom, which are at most the lab's n."""
    return FloatSetting(
        "Degrees of freedom",
        5.0,
        minimum=2,
        maximum=32,
        step=0.05,
        log=True,
        dynamic_maximum=lambda lab: lab.n,
        help="2 gives a straight line, and n passes through every point.",
        **options,
    )


def make_span_setting(**options: Any) -> FloatSetting:
    """Return the slider for the span of loess, which decreases from left to right."""
    return FloatSetting(
        "Span",
        0.4,
        minimum=0.1,
        maximum=1,
        step=0.1,
        log=True,
        reverse=True,
        help="The share of the points that each local line sees. Less is more flexible.",
        **options,
    )


def make_steps_setting(
    default: int, maximum: int, minimum: int = 10, **options: Any
) -> IntegerSetting:
    """Return the logarithmic slider for a network's training time."""
    help_text = "How long the network trains. Longer is more flexible."
    return IntegerSetting(
        "Training steps", default, minimum, maximum, step=0.1, log=True, help=help_text, **options
    )


def make_style_setting(**options: Any) -> ChoiceSetting:
    """Return the choice of the tradeoff chart's style."""
    labels = {"stacked": "Stacked", "lines": "Lines", "log": "Log lines", "sets": "Each set"}
    return ChoiceSetting("Chart style", "stacked", labels, placement="second", **options)
