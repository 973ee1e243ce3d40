"""A piece of the device's work, whose time is estimated only if somebody asks."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from ..cards import Card
from ..launch.launch import Launch
from ..machine.memory import slot_of
from .forecast import Forecast, bus_seconds, forecast, streaming_seconds

MOST_REMEMBERED = 256
_remembered: dict[Hashable, Forecast] = {}


def _signature(launch: Launch) -> Hashable:
    """A key of all that the time depends on, unless the kernel steers by what its arrays hold."""
    slots = {slot_of(region.base): (at, region) for at, region in enumerate(launch.arrays)}
    arguments: list[Hashable] = []
    for data in launch.arguments:
        at, region = slots.get(slot_of(address := int.from_bytes(data, "little")), (0, None))
        arguments.append((at, region.size, address - region.base) if region else data)
    build = launch.kernel.module.build
    return launch.kernel.program, build.options, launch.geometry, launch.dynamic_bytes, *arguments


@dataclass(eq=False)
class Job:
    """A launch, a copy or a fill."""

    formula: Callable[[Card], float] | None = None
    launch: Launch | None = None
    bus_bytes: int = 0  # that it carries between the host and the device
    _forecasts: dict[Card, Forecast] = field(default_factory=dict)

    @classmethod
    def of_launch(cls, launch: Launch) -> "Job":
        return cls(launch=launch)

    @classmethod
    def of_streaming(cls, read: int, written: int) -> "Job":
        return cls(lambda card: streaming_seconds(card, read, written))

    @classmethod
    def of_bus(cls, size: int, is_pinned: bool) -> "Job":
        return cls(lambda card: bus_seconds(card, size, is_pinned), bus_bytes=size)

    @property
    def depends_on_data(self) -> bool:
        return bool(self.launch and self.launch.kernel.program.dataflow.steering_loads != set())

    def forecast(self, card: Card) -> Forecast:
        assert self.launch
        key = self if self.depends_on_data else (card, _signature(self.launch))
        if found := self._forecasts.get(card) or _remembered.get(key):
            return found
        with self.launch.revived():
            found = self._forecasts[card] = forecast(self.launch, card)
        if not self.depends_on_data:
            if len(_remembered) >= MOST_REMEMBERED:
                _remembered.clear()
            _remembered[key] = found
        return found

    def doubts(self, card: Card) -> list[str]:
        """What its time rests on that we did not see, for a time that is given with no table."""
        if not self.launch:
            return []
        name = self.launch.kernel.name
        return [f"The time of {name} is unsure. {doubt}" for doubt in self.forecast(card).doubts]

    def seconds(self, card: Card) -> float:
        return self.formula(card) if self.formula else self.forecast(card).seconds
