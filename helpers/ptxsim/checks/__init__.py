"""Observers that name the mistakes a GPU lets through in silence."""

from ..observer import Observer
from .races import Races
from .unwritten import Unwritten


def all_checks() -> list[Observer]:
    return [Races(), Unwritten()]
