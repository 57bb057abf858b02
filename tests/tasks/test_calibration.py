import numpy as np
import pytest
import torch

from hf_rnn.tasks import SINGLE_LABEL


def fit_weights(*arguments):
    return SINGLE_LABEL.objective.calibrate(*arguments, arguments[1], "none").weights


def test_the_temperature_undoes_overconfidence_and_stays_sane_without_mistakes():
    torch.manual_seed(0)
    logits = torch.randn(5000, 3)
    truth = torch.distributions.Categorical(logits=logits).sample().numpy()
    assert fit_weights([3 * logits.numpy()], truth, [1]) == pytest.approx([1 / 3], rel=0.08)
    # Eight right answers support a confidence of about 9/10, not certainty.
    (weight,) = fit_weights([np.array([[0.0, 2.0]] * 8)], np.ones(8, int), [1])
    assert weight == pytest.approx(np.log(9) / 2, rel=0.05)


def test_a_part_of_the_logits_that_is_noise_gets_little_weight():
    generator = np.random.default_rng(0)
    signal, noise = generator.normal(size=(2, 5000, 3))
    truth = (2 * signal + generator.gumbel(size=signal.shape)).argmax(1)
    assert fit_weights([signal, noise], truth, [1, 1]) == pytest.approx([2, 0], abs=0.15)
