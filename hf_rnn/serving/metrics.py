"""What a server tells Prometheus. Nothing that a client sent becomes part of a metric."""

from collections import Counter as Counts
from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info

from ..core.results import UNFAMILIAR, Prediction

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, labels: Sequence[str], model: dict[str, str]) -> None:
        own = self.registry = CollectorRegistry()
        Info("hf_rnn_model", "The model that is served.", registry=own).info(model)
        self.seconds = Histogram(
            "hf_rnn_request_seconds",
            "The time from a request to its answer.",
            ["route", "status"],
            registry=own,
            buckets=_SECONDS,
        )
        self._texts = Counter("hf_rnn_texts", "The texts that were read.", registry=own)
        self._labels = Counter(
            "hf_rnn_labels", "The labels that were given.", ["label"], registry=own
        )
        self._unfamiliar = Counter(
            "hf_rnn_unfamiliar_texts", f"Those with a familiarity below {UNFAMILIAR}.", registry=own
        )
        self._share = Gauge(
            "hf_rnn_unfamiliar_share",
            f"Their share since the start. On the model's own kind of text it is {UNFAMILIAR}.",
            registry=own,
        )
        self._totals = Counts[bool]()
        for label in labels:
            self._labels.labels(label)

    def count(self, results: Sequence[Prediction]) -> None:
        """Only the event loop calls this."""
        strange = Counts(r.familiarity is not None and r.familiarity < UNFAMILIAR for r in results)
        self._totals += strange
        self._texts.inc(len(results))
        self._unfamiliar.inc(strange[True])
        self._share.set(self._totals[True] / max(self._totals.total(), 1))
        for label, count in Counts(label for result in results for label in result.labels).items():
            self._labels.labels(label).inc(count)
