"""The benchmark's tables and its chart."""

from typing import Any

from matplotlib.figure import Figure

from .contenders import CONTENDERS
from .records import amount, publish, share, with_interval

DATA = {"sst2": "SST-2", "imdb": "IMDb"}
PAGE = "benchmarks.md"
_INT8 = "DistilBERT, int8 ONNX"
# What is left for each word once the distinct ones are projected: both directions' state weights,
# the gates' hidden layer and the feed-forward layer.
_OPERATIONS_A_WORD = 2 * (2 * 96 * 384 + 192 * 96 + 192 * 384)


def report(results: dict[str, Any]) -> None:
    for data in DATA:
        publish(PAGE, f"quality-{data}", _quality(results, data))
        publish(PAGE, f"speed-{data}", _speed(results, data))
    publish(PAGE, "ratios", _ratios(results))
    publish(PAGE, "explaining", _explaining(results))
    publish(PAGE, "command", _command(results["command"]))
    publish(PAGE, "training", _training(results))
    publish(PAGE, "scale", _scale(results))
    publish("starters.md", "speed", _starters(results["starters"]))
    _chart(results).savefig("docs/images/accuracy-speed.png", dpi=130)


def _name(name: str) -> str:
    return f"`{name}`" if name.startswith("sen") else name.replace("hf_rnn", "`hf_rnn`")


def _scaled(value: float | None, factor: float) -> str:
    return amount(value and value * factor)


def _quality(results: dict[str, Any], data: str) -> list[list[str]]:
    rows = [
        [
            "",
            "accuracy",
            "comprehensiveness",
            "training, s",
            "disk, MB",
            "memory, MB",
            "start-up, s",
        ]
    ]
    for name in CONTENDERS:
        quality, size = results[f"quality/{data}/{name}"], results[f"footprint/{data}/{name}"]
        rows.append(
            [
                _name(name),
                share(quality["accuracy"]),
                with_interval(quality["comprehensiveness"]),
                amount(quality["training_seconds"]),
                _scaled(size["disk_bytes"], 1e-6),
                _scaled(size["peak_bytes"], 1e-6),
                f"{size['start_seconds']:.1f}",
            ]
        )
    return rows


def _speed(results: dict[str, Any], data: str) -> list[list[str]]:
    rows = [["", "texts/s", "on two threads", "one text, ms", "explanations/s", "training words/s"]]
    for name in CONTENDERS:
        one, two = (results[f"speed/{data}/{threads}"].get(name, {}) for threads in (1, 2))
        rows.append(
            [
                _name(name),
                amount(one.get("predict")),
                amount(two.get("predict")),
                _scaled(one.get("latency"), 1000),
                amount(one.get("explain")),
                amount(one.get("train")),
            ]
        )
    return rows


def _starters(figures: dict[str, Any]) -> list[list[str]]:
    rows = [["", "sentences/s", "against DistilBERT", "one sentence, ms", "explanations/s"]]
    for name, own in figures.items():
        ratio = f"{amount(own['predict'] / figures['DistilBERT']['predict'])}×"
        others = _scaled(own["latency"], 1000), amount(own.get("explain"))
        rows.append([_name(name), amount(own["predict"]), ratio, *others])
    return rows


def _ratios(results: dict[str, Any]) -> list[list[str]]:
    ratios = {
        "predictions against DistilBERT": (1, "predict", "DistilBERT", "predict"),
        "the same, on two threads": (2, "predict", "DistilBERT", "predict"),
        "predictions against DistilBERT in int8": (1, "predict", _INT8, "predict"),
        "the same, in int8, on two threads": (2, "predict", _INT8, "predict"),
        "predictions against the packed LSTM": (1, "predict", "packed LSTM", "predict"),
        "training against it, with random batches": (1, "train", "packed LSTM", "train"),
        "and with length-grouped ones": (1, "train", "packed LSTM, grouped", "train"),
        "predictions against TF-IDF": (1, "predict", "TF-IDF", "predict"),
        "predictions against fastText": (1, "predict", "fastText", "predict"),
    }
    rows = [["`hf_rnn`", *DATA.values()]]
    for title, (threads, ours, peer, theirs) in ratios.items():
        runs = (results[f"speed/{data}/{threads}"] for data in DATA)
        rows.append(
            [title, *(f"{amount(run['hf_rnn'][ours] / run[peer][theirs])}×" for run in runs)]
        )
    peak = results["machine"]["operations_a_second"]
    words = (results[f"speed/{d}/1"]["hf_rnn"]["predict"] * results[f"words/{d}"] for d in DATA)
    shares = (f"{rate * _OPERATIONS_A_WORD / peak:.0%}" for rate in words)
    for precision in results["backward/sst2"]:
        gains = (f"{amount(results[f'backward/{data}'][precision])}×" for data in DATA)
        rows.append([f"a training step in {precision} against torch's own LSTM", *gains])
    return [*rows, [f"share of a core's {peak / 1e9:.0f} GFLOP/s, in `predict`", *shares]]


def _explaining(results: dict[str, Any]) -> list[list[str]]:
    rows = [["texts", "model", "`predict`, texts a second", "`shapley`", "`contribution`"]]
    for key, own in results.items():
        if key.startswith("explaining/"):
            _, data, model = key.split("/")
            title = _name(model) if model == "sentiment" else f"default, `{model}`"
            ratios = (f"{own[method]:.1f}×" for method in ("shapley", "contribution"))
            rows.append([DATA[data], title, amount(own["predict"]), *ratios])
    return rows


def _command(figures: dict[str, Any]) -> list[list[str]]:
    titles = {
        "explain": "`hf-rnn explain sentiment TEXT`",
        "import_torch": '`python -c "import torch"`',
    }
    rows = [["", "whole process, s", "peak memory, MB", "one more sentence, ms"]]
    for name, title in titles.items():
        own = figures[name]
        memory, latency = _scaled(own["peak_bytes"], 1e-6), _scaled(own.get("latency"), 1000)
        rows.append([title, amount(own["seconds"]), memory, latency])
    return rows


def _training(results: dict[str, Any]) -> list[list[str]]:
    rows = [["data", "seconds", "peak memory, MB"]]
    for key, figures in results.items():
        if key.startswith("training/"):
            costs = amount(figures["seconds"]), _scaled(figures["peak_bytes"], 1e-6)
            rows.append([f"`{key.removeprefix('training/')}`", *costs])
    return rows


def _scale(results: dict[str, Any]) -> list[list[str]]:
    rows = [["", "seconds", "peak memory, MB"]]
    for key, figures in results.items():
        kind, _, size = key.partition("/")
        if kind in ("length", "rows"):
            task = (
                "`explain`, one text of {:,} words"
                if kind == "length"
                else "`predict --input`, {:,} rows"
            )
            memory = _scaled(figures["peak_bytes"], 1e-6)
            if kind == "length":
                memory += f", {_scaled(figures['added_bytes'], 1e-6)} of them for the text"
            rows.append([task.format(int(size)), amount(figures["seconds"]), memory])
    return rows


def _chart(results: dict[str, Any]) -> Figure:
    # Each point's caption, and where that stands.
    captions = {
        "hf_rnn": ("hf_rnn, no flags", 9, -3),
        "sentiment": ("sentiment starter", 9, -3),
        "DistilBERT": ("DistilBERT", 0, -16),
        _INT8: ("DistilBERT, int8", 9, -3),
        "packed LSTM": ("packed LSTM", -9, -6),
        "fastText": ("fastText", -9, -8),
        "TF-IDF": ("TF-IDF", -9, 2),
    }
    figure = Figure(figsize=(6.4, 3.5), layout="constrained")
    axes = figure.subplots()
    for name, (caption, right, up) in captions.items():
        point = (
            results["speed/sst2/1"][name]["predict"],
            results[f"quality/sst2/{name}"]["accuracy"],
        )
        colour = "#2166ac" if CONTENDERS[name].startswith("ours") else "0.4"
        axes.scatter(*point, s=55, color=colour, zorder=2)
        side = "left" if right > 0 else "right" if right < 0 else "center"
        axes.annotate(
            caption, point, (right, up), textcoords="offset points", ha=side, color=colour
        )
    axes.set(xscale="log", xlabel="sentences a second on one core", ylabel="SST-2 test accuracy")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.1, 0.12)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
