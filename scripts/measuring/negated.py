"""Negated praise and negated blame, from frames and adjectives that pretraining leaves out.

A language model wrote them. Settings are chosen on `validation`, and `test` is published.
"""

from itertools import product

PRAISE = {
    "validation": "elegant generous robust handy charming roomy polite speedy stylish tidy",
    "test": "sturdy reliable intuitive durable pleasant efficient responsive dependable "
    "impressive accurate convenient attractive versatile satisfying trustworthy",
}
BLAME = {
    "validation": "clumsy sluggish cramped greasy tedious fragile shabby faulty bland awkward",
    "test": "flimsy noisy clunky defective confusing sloppy irritating overpriced buggy tacky "
    "frustrating shoddy cumbersome mediocre unstable",
}
FRAMES = {
    "validation": (
        "My new lamp was not {}.",
        "To be fair, the lid isn't {}.",
        "I did not find the strap {}.",
        "The kettle has never been {}.",
    ),
    "test": (
        "The handle is not {}.",
        "After a month of use, the router was not {}.",
        "Its remote isn't {} at all.",
        "The dials weren't {} either.",
        "This gadget doesn't seem {} to me.",
        "I wouldn't call the tripod {}.",
    ),
}
ADJECTIVES = frozenset(" ".join([*PRAISE.values(), *BLAME.values()]).split())


def negated(split: str, adjectives: dict[str, str]) -> list[str]:
    return [frame.format(word) for frame, word in product(FRAMES[split], adjectives[split].split())]
