"""The decision tree study: curves, the tuned depth and the top splits."""

from typing import Literal

from reportgen.results.record import Record

Diagnosis = Literal["no_signal", "too_simple", "about_right", "memorising"]
# A tree that explains less than this of unseen prices has found next to nothing.
SIGNAL = 0.05


class Curve(Record, frozen=True, kw_only=True):
    """Mean R² at each step, with its standard deviation across splits."""

    steps: tuple[int, ...]
    training: tuple[float, ...]
    training_spread: tuple[float, ...]
    validation: tuple[float, ...]
    validation_spread: tuple[float, ...]


class LearningCurve(Curve, frozen=True, kw_only=True):
    """R² by number of training rows. `levels_off_at` is null while it still climbs."""

    depth: int
    diagnosis: Diagnosis
    levels_off_at: int | None


class ComplexityCurve(Curve, frozen=True, kw_only=True):
    """R² by depth."""

    diagnoses: tuple[Diagnosis, ...]


class Node(Record, frozen=True, kw_only=True):
    """A group of training rows. Rows at most `threshold`, or among `values`, go to `yes`."""

    rows: int
    price: float
    feature: str | None = None
    threshold: float | None = None
    values: tuple[str | None, ...] = ()
    value_count: int = 0
    yes: Node | None = None
    no: Node | None = None


class Tree(Record, frozen=True, kw_only=True):
    """Everything about the tuned tree."""

    tuned_depth: int
    simplest_depth: int
    standard_error: float
    leaves: int
    learning_curves: tuple[LearningCurve, ...]
    complexity_curve: ComplexityCurve
    trial_depths: tuple[int, ...]
    top: Node
