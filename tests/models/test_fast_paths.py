"""Work shared between a word's occurrences, against the same model run position by position."""

import pytest
import torch

from hf_rnn.models import recurrent

from ..support import TEXTS, tiny_classifier

CASES = [
    ("lookup", {}),
    ("regularized-rnn", {}),
    ("regularized-rnn", {"variant": "concat", "num_hidden_layers": 2}),
    ("regularized-rnn", {"variant": "residual", "cell": "gru"}),
    ("iram", {}),
    ("iram", {"query_layers": 0}),
    ("iram", {"ngram_size": 0}),
]
# Two unknown words share an id but not a spelling.
BATCH = [*TEXTS, "zebra quagga zebra good good"]


def plain(model, **inputs):
    """A hook is a sign that someone watches single positions, so it turns the sharing off."""
    with model.get_input_embeddings().register_forward_hook(lambda *_: None):
        return model(**inputs)


@pytest.fixture
def stepped_calls(monkeypatch):
    calls, real = [], recurrent.stepped_lstm
    monkeypatch.setattr(recurrent, "stepped_lstm", lambda *args: calls.append(1) or real(*args))
    return calls


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(("family", "settings"), CASES)
def test_outputs_and_gradients_equal_the_plain_ones(family, settings, side, stepped_calls):
    classifier = tiny_classifier(family, freeze_embeddings=False, **settings)
    model = classifier.model.train()
    inputs = classifier.tokenizer(BATCH, padding=True, padding_side=side, return_tensors="pt")
    inputs.update(labels=torch.arange(len(BATCH)) % 3, output_hidden_states=True)

    slow = plain(model, **inputs)
    assert not stepped_calls
    fast = model(**inputs)
    assert len(stepped_calls) == (settings.get("cell") != "gru")

    torch.testing.assert_close(fast.logits, slow.logits, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(fast.hidden_states, slow.hidden_states)
    ours, theirs = (torch.autograd.grad(run.loss, [*model.parameters()]) for run in (fast, slow))
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(model.eval()(**inputs).logits, slow.logits, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(("family", "settings"), CASES)
def test_mixed_precision_gives_nearly_the_same_gradients(family, settings):
    classifier = tiny_classifier(family, **settings)
    model, inputs = (
        classifier.model.train(),
        classifier.tokenizer(BATCH, padding=True, return_tensors="pt"),
    )
    trained = [weight for weight in model.parameters() if weight.requires_grad]

    def gradient(bf16):
        with torch.autocast("cpu", enabled=bf16):
            loss = model(**inputs, labels=torch.arange(len(BATCH)) % 3).loss
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, trained)])

    rough, exact = gradient(True), gradient(False)
    assert 0 < (rough - exact).norm() < 0.1 * exact.norm()
