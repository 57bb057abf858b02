"""One job on each engine: a folder of Parquet shards in, and one with labels out.

Each function returns its seconds, without the time that the engine takes to start.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow.dataset

import hf_rnn

WORKERS = 2


def labels_in(folder: Path) -> list[str | None]:
    return (
        pyarrow.dataset.dataset(folder).to_table(["id", "label"]).sort_by("id")["label"].to_pylist()
    )


def on_command(model: str, shards: Path, out: Path, cores: int = WORKERS) -> float:
    started, arguments = time.perf_counter(), ["--input", str(shards), "--out", f"{out}/"]
    command = [sys.executable, "-m", "hf_rnn", "predict", model, *arguments]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": str(cores)})
    return time.perf_counter() - started


def on_datasets(model: str, shards: Path, out: Path) -> float:
    import datasets

    started, files = time.perf_counter(), list(map(str, shards.glob("*.parquet")))
    data = datasets.Dataset.from_parquet(files, cache_dir=f"{out}-cache").with_format("arrow")
    mapped = data.map(
        hf_rnn.BatchPredictor(model), batched=True, batch_size=10_000, num_proc=WORKERS
    )
    mapped.to_parquet(out / "all.parquet")
    return time.perf_counter() - started


def on_spark(model: str, shards: Path, out: Path) -> float:
    _check_isolation()
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master(f"local[{WORKERS}]")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
    with builder.getOrCreate() as spark:
        started, predictor = time.perf_counter(), hf_rnn.BatchPredictor(model)
        frame = spark.read.parquet(str(shards))
        frame.mapInArrow(predictor, predictor.output_schema(frame.schema)).write.parquet(str(out))
        return time.perf_counter() - started


def on_ray(model: str, shards: Path, out: Path) -> float:
    _check_isolation()
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    with ray.init(num_cpus=WORKERS, include_dashboard=False, _node_ip_address="127.0.0.1"):
        started, data = time.perf_counter(), ray.data.read_parquet(str(shards))
        predictor = hf_rnn.BatchPredictor(model)
        data.map_batches(predictor, batch_format="pyarrow", batch_size=10_000).write_parquet(
            str(out)
        )
        return time.perf_counter() - started


def _check_isolation() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("Spark and Ray run only where there is no network but loopback.")


ENGINES: dict[str, Callable[[str, Path, Path], float]] = {
    "`hf-rnn predict`": on_command,
    "`datasets.map`": on_datasets,
    "Spark": on_spark,
    "Ray Data": on_ray,
}
