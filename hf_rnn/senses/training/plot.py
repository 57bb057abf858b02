"""The picture of a sense model's training."""

from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.figure import Figure

from ...reports.highlights import AGAINST, FOR, WEIGHT
from ...reports.plots import STYLE, render, rgb


def sense_training(history: Sequence[dict[str, float]]) -> bytes:
    """A sense model's validation figures by step, with word ranks as in Figure 4.5."""
    panels = {
        "Reconstruction accuracy": {"accuracy": "all", "generated_accuracy": "without copying"},
        "Average word rank": {
            "afr": "true (AFR)",
            "apr": "predicted (APR)",
            "acr": "correct (ACR)",
        },
        "Share of senses in use": {"senses_in_use": ""},
        "Usage perplexity": {"usage_perplexity": ""},
        "Cosine with the targets": {"teacher_cosine": ""},
        "SCWS, Spearman's ρ": {"scws": ""},
    }
    logged = {
        title: {key: name for key, name in lines.items() if key in history[0]}
        for title, lines in panels.items()
    }
    logged = {title: lines for title, lines in logged.items() if lines}
    with rc_context(STYLE):
        figure = Figure((3.1 * len(logged), 3), layout="constrained")
        for axes, (title, lines) in zip(
            figure.subplots(1, len(logged)), logged.items(), strict=True
        ):
            for (key, name), colour in zip(lines.items(), (FOR, AGAINST, WEIGHT), strict=False):
                points = [(entry["step"], entry[key]) for entry in history]
                axes.plot(*zip(*points, strict=True), marker=".", label=name, color=rgb(colour))
            axes.set(title=title, xlabel="step")
            axes.spines[["top", "right"]].set_visible(False)
            if len(lines) > 1:
                axes.legend(frameon=False, fontsize=8)
        return render(figure, "png")
