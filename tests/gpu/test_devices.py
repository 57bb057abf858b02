"""CUDA against the CPU. These need only torch, transformers, accelerate and pytest:

    python -m pytest --noconftest -m gpu tests/gpu

Each test also runs with the CPU as its device, so that the test itself is known to work.
"""

import copy

import pytest
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState

from hf_rnn.explainers.propagation import relevance
from tests.support import FAMILIES, tiny_model

CUDA = pytest.param(
    "cuda",
    marks=[
        pytest.mark.gpu,
        pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
    ],
)
pytestmark = pytest.mark.parametrize("device", ["cpu", CUDA])
every_family = pytest.mark.parametrize("family", [*FAMILIES, "lookup"])


def batch(device):
    ids = torch.tensor([[5, 6, 7, 8], [0, 0, 9, 10], [0, 0, 0, 0], [11, 0, 0, 0]])
    inputs = {"input_ids": ids, "attention_mask": ids != 0, "labels": torch.tensor([0, 1, 2, 0])}
    inputs["char_ids"] = ids.unsqueeze(-1) * torch.arange(1, 21)
    inputs["stand_in_ids"] = (ids == 11).unsqueeze(-1) * torch.tensor([5, 6, 0, 0])
    return {name: value.to(device) for name, value in inputs.items()}


def close(ours, theirs, tolerance=2e-3):
    torch.testing.assert_close(
        ours, theirs, atol=tolerance, rtol=tolerance, check_device=False, check_dtype=False
    )


@every_family
def test_logits_and_gradients_equal_the_cpus(family, device):
    def run(place):
        model = tiny_model(family).to(place).train()
        output = model(**batch(place))
        return output.logits, torch.autograd.grad(
            output.loss, [w for w in model.parameters() if w.requires_grad]
        )

    close(run(device), run("cpu"))


@pytest.mark.parametrize("family", ["regularized-rnn", "lookup", "iram"])
def test_bf16_is_close_to_float32(family, device):
    model = tiny_model(family).to(device).train()
    with torch.autocast(device, torch.bfloat16):
        loss = model(**batch(device)).loss
    loss.backward()
    close(loss, model(**batch(device)).loss, tolerance=0.1)
    assert all(
        weight.grad.isfinite().all() for weight in model.parameters() if weight.requires_grad
    )


@every_family
def test_gradient_explainers_can_go_backward_in_eval_mode(family, device):
    def slopes(place):
        model, inputs = tiny_model(family).to(place), batch(place)
        vectors = {
            name: value.detach().requires_grad_()
            for name, value in model.input_vectors(**inputs).items()
        }
        logits = model(attention_mask=inputs["attention_mask"], **vectors).logits
        assert not any(module.training for module in model.modules())
        return torch.autograd.grad(logits[:, 0].sum(), list(vectors.values()))

    close(slopes(device), slopes("cpu"))


def test_lrp_equals_the_cpus(device):
    def run(place):
        model, ids = tiny_model().to(place), torch.tensor([[5, 6, 7]], device=place)
        return tuple(
            relevance(
                model, model.get_input_embeddings()(ids), ids != 0, torch.eye(3).to(place)[:1], 1e-3
            )
        )

    close(run(device), run("cpu"))


@every_family
def test_saving_and_resuming_keeps_weights_that_share_a_flat_buffer(family, device, tmp_path):
    AcceleratorState._reset_state(reset_partial_state=True)
    accelerator, model = Accelerator(cpu=device == "cpu"), tiny_model(family).to(device)
    for module in model.modules():
        if isinstance(module, torch.nn.RNNBase) and device == "cpu":  # What cuDNN does by itself.
            torch.nn.utils.vector_to_parameters(
                torch.nn.utils.parameters_to_vector(module.parameters()), module.parameters()
            )
    model = accelerator.prepare(model)
    saved = copy.deepcopy(model.state_dict())
    accelerator.save_state(tmp_path / "state")
    model.save_pretrained(tmp_path / "model")
    for weight in model.parameters():
        weight.data.zero_()
    accelerator.load_state(tmp_path / "state")
    close(model.state_dict(), saved, tolerance=0)
    close(type(model).from_pretrained(tmp_path / "model").state_dict(), saved, tolerance=0)
