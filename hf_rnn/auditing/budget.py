"""Which texts a slow test gets. The clock has no say, so any machine gives the same figures."""

from collections.abc import Iterable

# A test may go over its budget to reach this many texts, but only so many times over.
FEWEST_TEXTS, _OVERRUN = 20, 5


def within_budget(costs: Iterable[int], budget: int) -> list[int]:
    """The places of the first texts that fit, passing over those that are too long by themselves.

    Args:
        costs: The words that the model must read for each text.
    """
    chosen, spent = list[int](), 0
    for place, cost in enumerate(costs):
        if spent + cost <= (budget if len(chosen) >= FEWEST_TEXTS else _OVERRUN * budget):
            chosen.append(place)
            spent += cost
        elif len(chosen) >= FEWEST_TEXTS:
            break
    return chosen
