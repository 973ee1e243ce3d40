"""The verdict on a kernel that fails a trial: the smallest case, what to look at, and a picture."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ptxsim import EndlessLoop, OutOfBounds

from . import patterns
from .attempts import Attempts, Outcome
from .verdict import Verdict

if TYPE_CHECKING:
    from ..views.style import Picture

ALIGNED, SQUARE = (64, 96), (64, 64)
ENOUGH_CELLS = 6  # for a picture to show a pattern


def _easy_size_that_passes(attempts: Attempts) -> str:
    if ALIGNED in attempts.sizes and not attempts.at(ALIGNED).problem:
        return "It is right when both sides are multiples of 32, so look at the guard."
    if SQUARE in attempts.sizes and not attempts.at(SQUARE).problem:
        return "It is right on a 64 x 64 square, so nrow and ncol may be mixed up."
    return ""


def _alike(attempts: Attempts, first: Outcome) -> Iterator[Outcome]:
    """The outcomes that fail as the first one does, smallest first."""
    later = attempts.sizes
    if first.trial.sizes in later:
        later = later[later.index(first.trial.sizes) :]
    for outcome in map(attempts.at, dict.fromkeys([first.trial.sizes, *later])):
        if isinstance(outcome.finding, EndlessLoop):
            return
        if outcome.problem and type(outcome.finding) is type(first.finding):
            yield outcome


def _draw_overrun(attempts: Attempts, first: Outcome) -> "Picture | None":
    from ..views.marks import mark_overrun

    for outcome in _alike(attempts, first):
        overrun = outcome.finding
        assert isinstance(overrun, OutOfBounds)
        if len(overrun.shape) != 1:
            return None
        if overrun.shape[0] >= ENOUGH_CELLS:
            title = f"at {outcome.trial.words}, line {overrun.line} asks for {overrun.element}"
            return mark_overrun(title, overrun.array, overrun.shape[0], overrun.index)
    return None


def _draw_cells(outcome: Outcome, output: int) -> "Picture":
    from ..views.marks import mark_wrong

    trial = outcome.trial
    title = f"your result at {trial.words}"
    values = trial.outputs[output], trial.expected[output]
    return mark_wrong(
        title, trial.wrong(output), trial.unwritten(output), trial.names[output], values
    )


def _worth_drawing(attempts: Attempts, first: Outcome, output: int) -> Outcome | None:
    """The smallest failure with enough cells, and if possible with several rows and columns."""
    thin = None
    for outcome in _alike(attempts, first):
        wrong = outcome.trial.wrong(output)
        if wrong.size == 1 and max(outcome.trial.sizes) > ENOUGH_CELLS**2:
            break  # the output does not grow with the size
        is_blank = outcome.trial.unwritten(output).all()
        if wrong.size >= ENOUGH_CELLS and wrong.any() and not is_blank:
            if min(wrong.shape) > 1:
                return outcome
            thin = thin or outcome
    return thin


def explain(attempts: Attempts, outcome: Outcome) -> Verdict:
    trial = outcome.trial
    if outcome.was_stopped and not outcome.finding:  # it could not even be launched
        return Verdict("failed", outcome.problem)
    lines = [f"The smallest size that fails is {trial.words}.", outcome.problem]
    output = trial.first_wrong()
    shown_by = picture = None
    if outcome.finding and not isinstance(outcome.finding, EndlessLoop):
        lines.append(_easy_size_that_passes(attempts))
    if isinstance(outcome.finding, OutOfBounds):
        picture = _draw_overrun(attempts, outcome)
    elif outcome.finding and not outcome.was_stopped and output is None:
        lines.append("The values came out right this time, but only by luck.")
    elif not outcome.was_stopped and output is not None:
        if not outcome.finding and (survey := patterns.Survey(attempts, output)).failing:
            pattern = patterns.find(survey)
            lines.append(pattern.words)
            shown_by = pattern.shown_by
        if shown_by is None or shown_by.trial.expected[output].size < ENOUGH_CELLS:
            shown_by = _worth_drawing(attempts, outcome, output)
        picture = _draw_cells(shown_by, output) if shown_by else None
    return Verdict("failed", "\n".join(filter(None, lines)), picture)
