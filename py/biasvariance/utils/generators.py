"""Utilities for work that a generator does in steps."""

from collections.abc import Generator
from enum import Enum
from typing import TypeVar

Result = TypeVar("Result")


class Pending(Enum):
    """What an experiment yields at a pause before its first result."""

    RESULT = "pending"


def exhaust_generator(steps: Generator[None, None, Result]) -> Result:
    """Run `steps` to its end, and return its return value."""
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            result: Result = stop.value
            return result
