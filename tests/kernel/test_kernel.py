"""The kernel against NumPy, on every instruction set that this machine has."""

import itertools
import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import hf_rnn
from hf_rnn.core import familiarity
from hf_rnn.core.forward import NumPyForward, Wanted, Words
from hf_rnn.core.layers import weight_shapes
from hf_rnn.core.settings import NGRAM_KEY_BASE
from hf_rnn.kernel import library, packing
from hf_rnn.kernel.packing import KernelForward
from tests.kernel.builds import BUILDS
from tests.support import TEXTS, run_python, save, tiny_classifier

EVERYTHING, ENTRIES = Wanted.WORDS | Wanted.SUMMARIES | Wanted.FAMILIARITY, 12


def made_up(
    seed=0, hidden=5, layer=7, labels=3, ngrams=2, step=None, slope=1.0, skips=True, lookup=None
):
    """All that a forward pass reads of a checkpoint. `lookup` has that variant's three sizes."""
    generator, width = np.random.default_rng(seed), 2 * hidden + 3 * (not skips)
    config = {
        "variant": "lookup" if lookup else "tying",
        "pooling": "gates",
        "attention": "additive",
        "vocab_size": ENTRIES,
        "embedding_size": width,
        "hidden_size": hidden,
        "feed_forward_size": layer or (5 if lookup else 0),
        "skip_connection": skips,
        "embedding_step": step,
        "negative_slope": slope,
        "linear_labels": seed % labels,
        "has_familiarity": True,
    }
    config |= zip(("word_layer_size", "attention_size", "context_size"), lookup or (), strict=False)
    shapes = weight_shapes(config, labels)
    measure = familiarity.shapes(labels, shapes["classifier.weight"][1], ENTRIES)
    shapes |= {f"familiarity.{name}": shape for name, shape in measure.items()}
    weights = {
        name: generator.normal(0, 1 if "embed" in name else shape[-1] ** -0.5, shape).astype("f")
        for name, shape in shapes.items()
    }
    weights["familiarity.quantiles"] = np.linspace(-8, 8, 401)
    if step:
        weights["model.embeddings.weight"] = generator.integers(-127, 128, (ENTRIES, width), "i1")
    keys = [0]
    for size in range(1, ngrams + 1):
        grams = generator.integers(1, ENTRIES, (8**size, size))
        keys += (grams @ NGRAM_KEY_BASE ** np.arange(size)).tolist()
    weights["votes.keys"] = keys = np.unique(keys)
    weights["votes.weight"] = (
        generator.normal(size=(len(keys), labels)) * (keys > 0)[:, None]
    ).astype("e")
    config |= {"vote_ngrams": ngrams, "vote_rows": len(keys) * bool(ngrams)}
    return SimpleNamespace(config=config, weights=weights)


def words(lengths, seed=0):
    generator, count = np.random.default_rng(seed), sum(lengths)
    ids, vote_ids = generator.integers(1, ENTRIES, (2, count))
    used = np.arange(4) < (generator.integers(0, 5, count) * (ids == 1))[:, None]
    stand_ins = generator.integers(2, ENTRIES, (count, 4)) * used
    table, rows = np.column_stack([ids, vote_ids, stand_ins]), generator.permutation(count)
    return Words(table, rows, np.sort(lengths))


def assert_as_numpy(checkpoint, build, lengths):
    kernel, given = KernelForward(checkpoint, BUILDS[build]), words(lengths)
    expected, first = NumPyForward(checkpoint)(given, EVERYTHING), kernel(given, EVERYTHING)
    for ours, theirs, again in zip(first, expected, kernel(given, EVERYTHING), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=3e-3 * max(np.abs(theirs).max(), 1))
        assert (ours == again).all()  # The second time, the words' terms were kept.
    assert (kernel(given, Wanted.LOGITS).logits == first.logits).all()


def test_this_machine_has_a_kernel_and_uses_its_widest(cli, monkeypatch):
    widest = list(library.available())[-1]
    assert isinstance(hf_rnn.load("sentiment").predictor.forward, KernelForward)
    assert cli("--version").out.splitlines()[1] == f"kernel: {widest}"
    monkeypatch.setenv("HF_RNN_KERNEL", "numpy")
    assert isinstance(hf_rnn.load("sentiment").predictor.forward, NumPyForward)
    assert "kernel: NumPy" in cli("--version").out
    monkeypatch.setenv("HF_RNN_KERNEL", "MMX")
    assert widest in cli("predict", "sentiment", "good").err


@pytest.mark.parametrize("build", BUILDS)
@given(
    st.builds(
        made_up,
        seed=st.integers(0, 99),
        hidden=st.sampled_from([1, 3, 8, 17, 33]),
        layer=st.sampled_from([0, 1, 16, 47]),
        labels=st.sampled_from([1, 2, 9, 35]),
        ngrams=st.integers(0, 3),
        step=st.sampled_from([None, 0.01]),
        slope=st.sampled_from([1.0, 0.1]),
        skips=st.booleans(),
        lookup=st.sampled_from([None, (1, 1, 1), (40, 5, 3), (9, 33, 47)]),
    ),
    st.lists(st.integers(1, 30), min_size=1, max_size=60),
)
def test_any_shape_gives_numpys_outputs(build, checkpoint, lengths):
    assert_as_numpy(checkpoint, build, lengths)


@pytest.mark.parametrize("build", BUILDS)
def test_so_do_long_texts_the_widest_model_and_a_full_table(build, monkeypatch):
    assert_as_numpy(made_up(), build, [1, 20_000])
    assert_as_numpy(made_up(hidden=512, layer=1024), build, [2, 7])
    assert_as_numpy(made_up(hidden=48, layer=1024, lookup=(927, 32, 128)), build, [2, 7])
    monkeypatch.setattr(packing, "_KEPT_BYTES", 1500)
    assert_as_numpy(made_up(), build, [40] * 30)


@pytest.mark.parametrize("build", BUILDS)
def test_the_largest_sums_do_not_overflow(build):
    checkpoint = made_up(hidden=512)
    for name in ("model.embeddings.weight", "model.feed_forward.0.weight"):
        checkpoint.weights[name][:] = 5
    assert_as_numpy(checkpoint, build, [3])


@pytest.mark.parametrize("build", BUILDS)
def test_a_nearly_closed_gate_on_large_features_keeps_its_precision(build):
    checkpoint = made_up()
    for name, value in {
        "energy.0.bias": 3,
        "energy.2.weight": -2,
        "feed_forward.0.bias": 1e5,
    }.items():
        checkpoint.weights[f"model.{name}"][:] = value
    assert_as_numpy(checkpoint, build, [1, 4])


@pytest.mark.parametrize("build", BUILDS)
def test_a_texts_output_is_the_same_in_any_batch_and_order(build):
    kernel, given = KernelForward(made_up(), BUILDS[build]), words([3] * 40 + [9])
    alone = kernel(Words(given.table, given.rows[:9], np.array([9])), EVERYTHING)
    among = kernel(given._replace(lengths=np.array([0, 9, *[3] * 40, 0])), EVERYTHING)
    assert (alone.word_logits == among.word_logits[:9]).all()
    assert (alone.logits == among.logits[1]).all()
    assert (among.logits[[0, -1]] == made_up().weights["classifier.bias"]).all()


@pytest.mark.parametrize("build", BUILDS)
def test_ids_and_lengths_out_of_range_are_refused(build):
    kernel, given = KernelForward(made_up(), BUILDS[build]), words([2, 3])
    changes = [{"rows": given.rows + shift} for shift in (-1, 1)]
    for column, wrong in itertools.product((0, 2, 5), (-1, ENTRIES)):
        changes.append({"table": np.where(np.arange(6) == column, wrong, given.table)})
    for wrong in ([], [2, 2], [2, 4], [-1, 6], [2**62] * 4 + [2**62 + 5]):
        changes.append({"lengths": np.array(wrong)})
    for change in changes:
        with pytest.raises(IndexError):
            kernel(given._replace(**change), EVERYTHING)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("build", BUILDS)
@settings(max_examples=30)
@given(st.integers(0, 999))
def test_weights_of_random_bytes_are_read_within_their_bounds(build, seed):
    checkpoint, generator = (
        made_up(ngrams=3, step=[None, 0.1][seed % 2], lookup=[None, (3, 4, 5), None][seed % 3]),
        np.random.default_rng(seed),
    )
    for values in checkpoint.weights.values():
        values.view(np.uint8).flat = generator.integers(0, 256, values.nbytes)
    given = words([1, 4, 30])
    given.table[:, 1] = generator.integers(-(2**31), 2**31, 35)
    assert KernelForward(checkpoint, BUILDS[build])(given, EVERYTHING).logits.shape == (3, 3)


@pytest.mark.parametrize(
    "damage",
    [
        *(
            {key: value}
            for key in ("vote_rows", "hidden_size", "vocab_size")
            for value in (3, 10**6)
        ),
        *({"vote_ngrams": value} for value in (-1, 9, 2.5, "2")),
        *({"embedding_step": value} for value in (-1, 1e-60, "big")),
        {"feed_forward_size": 0},
        {"hidden_size": 4.0},
        {"negative_slope": None},
        {"votes.keys": lambda keys: keys[:2]},
        {"votes.weight": lambda rows: rows[:, :1].copy()},
        {"model.embeddings.weight": lambda rows: rows[:3]},
        {"model.embeddings.weight": lambda rows: rows.astype(np.int8)},
        {"classifier.weight": lambda rows: rows * np.nan},
    ],
    ids=lambda damage: str(*damage),
)
def test_a_damaged_checkpoint_is_refused_or_read_as_numpy_reads_it(damage, tmp_path, monkeypatch):
    save(tiny_classifier(), tmp_path)
    config = json.loads((tmp_path / "config.json").read_text()) | {"checksums": {}}
    weights = load_file(tmp_path / "model.safetensors")
    for key, change in damage.items():
        (weights if key in weights else config)[key] = (
            change(weights[key]) if key in weights else change
        )
    (tmp_path / "config.json").write_text(json.dumps(config))
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})

    def outcome():
        try:
            return [each.score for each in hf_rnn.load(tmp_path).predict(TEXTS)]
        except ValueError as error:
            return str(error)

    ours = outcome()
    monkeypatch.setenv("HF_RNN_KERNEL", "numpy")
    assert ours == pytest.approx(outcome(), abs=0.01, nan_ok=True)


@pytest.mark.parametrize("task", ["tweet_emotion", "banking77", "customer_reviews"])
def test_the_starter_gives_numpys_results_on_real_data(task, real_data, monkeypatch):
    texts = ["", *pandas.read_csv(real_data / "tasks" / task / "test.csv").text[:500]]
    ours = hf_rnn.load("sentiment").explain(texts, target="positive")
    monkeypatch.setenv("HF_RNN_KERNEL", "numpy")
    for mine, other in zip(
        ours, hf_rnn.load("sentiment").explain(texts, target="positive"), strict=True
    ):
        assert mine.scores == pytest.approx(other.scores, abs=1e-3)
        assert mine.familiarity == pytest.approx(other.familiarity, abs=2e-3)
        assert [w.score for w in mine.words] == pytest.approx(
            [w.score for w in other.words], abs=0.01
        )
        assert mine.base + sum(word.score for word in mine.words) == pytest.approx(
            mine.margin, abs=1e-4
        )


def test_threads_that_fill_the_table_together_get_the_same_results():
    given = words([20] * 50)
    expected = KernelForward(made_up(), BUILDS[library.chosen()])(given, EVERYTHING).logits
    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            kernel = KernelForward(made_up(), BUILDS[library.chosen()])
            found = pool.map(kernel, *([each] * 4 for each in (given, EVERYTHING)))
            assert all((each.logits == expected).all() for each in found)


FORKING = """
import multiprocessing, threading, hf_rnn
model, texts = hf_rnn.load("sentiment"), ["A fine film, and a long one too."] * 2000
def scores(_):
    return {each.score for each in model.predict(texts)}
first = scores(0)
print(sum(thread.name.startswith("hf_rnn") for thread in threading.enumerate()))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map_async(scores, [0]).get(60) == [first])
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.parametrize(("asked", "started"), [("1", "0"), ("2", "2")])
def test_batches_use_the_threads_that_are_allowed_and_survive_a_fork(asked, started, tmp_path):
    assert run_python(FORKING, cwd=tmp_path, OMP_NUM_THREADS=asked).split() == [started, "True"]
