import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from hf_rnn.models.recurrent import BidirectionalLayer

LENGTHS = torch.tensor([3, 7, 1, 5])
RIGHT_PADDED = torch.arange(7) < LENGTHS[:, None]


def stock(layer, inputs):
    packed = pack_padded_sequence(inputs, LENGTHS, batch_first=True, enforce_sorted=False)
    output, last = layer.rnn(packed)
    return pad_packed_sequence(output, batch_first=True)[0], last


def gradients(layer, inputs, output):
    weights = torch.randn(output.shape, generator=torch.Generator().manual_seed(1))
    return torch.autograd.grad((output * weights).sum(), [inputs, *layer.parameters()])


@pytest.fixture
def inputs():
    torch.manual_seed(0)
    return torch.randn(4, 7, 5, requires_grad=True)


@pytest.mark.parametrize("path", ["padded", "packed"])
@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
def test_states_and_gradients_equal_the_stock_packed_module(cell, path, inputs):
    layer = BidirectionalLayer(cell, 5, 3)
    ours = getattr(layer, path)(inputs, RIGHT_PADDED, False)[0] * RIGHT_PADDED.unsqueeze(-1)
    theirs = stock(layer, inputs)[0]
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(gradients(layer, inputs, ours), gradients(layer, inputs, theirs))


@pytest.mark.parametrize("path", ["padded", "packed"])
def test_final_cell_is_the_one_after_each_rows_own_last_word(path, inputs):
    layer = BidirectionalLayer("lstm", 5, 3)
    ours = getattr(layer, path)(inputs, RIGHT_PADDED, True)[1]
    theirs = torch.cat(tuple(stock(layer, inputs)[1][1]), dim=-1)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(gradients(layer, inputs, ours), gradients(layer, inputs, theirs))


@pytest.mark.parametrize("path", ["padded", "packed"])
def test_masked_words_are_skipped_wherever_they_stand(path, inputs):
    layer = BidirectionalLayer("lstm", 5, 3)
    mask = torch.tensor([[0, 0, 1, 0, 1, 1, 0], [0] * 7]).bool()
    states, cells = getattr(layer, path)(inputs[:2], mask, True)
    alone, (_, last) = layer.rnn(inputs[0, mask[0]])
    torch.testing.assert_close(states[0, mask[0]], alone)
    torch.testing.assert_close(cells, torch.stack([last.flatten(), torch.zeros(6)]))
