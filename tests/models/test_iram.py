import math

import pytest
import torch

import hf_rnn
from hf_rnn.models.char_ngrams import CharNGrams, ngram_ids
from hf_rnn.models.maxout import Maxout
from hf_rnn.models.penalties import attention_overlap
from hf_rnn.models.recursive_attention import RecursiveAttention
from tests.support import tiny_classifier, tiny_model


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def test_two_steps_of_the_recursion_number_by_number():
    attention = RecursiveAttention(width=1, steps=2)
    weights = {
        "bilinear.weight": [[math.log(3)]],
        "highway.transform.weight": [[2.0]],
        "highway.transform.bias": [0.5],
        "highway.carry.weight": [[0.0]],
        "highway.carry.bias": [math.log(3)],  # The carry gate is 3/4.
        "controller.weight_ih": [[0.0], [1.0], [-2.0]],  # reset, update, candidate
        "controller.weight_hh": [[0.0], [0.0], [1.0]],
        "controller.bias_ih": [0.0] * 3,
        "controller.bias_hh": [0.0] * 3,
    }
    attention.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    words, mask = torch.tensor([[[0.0], [1.0], [9.0]]]), torch.tensor([[True, True, False]])
    summary, matrix = attention(words, mask, query=torch.tensor([[1.0]]))

    # Step 1: the energies are 0 and ln 3, so the weights are 1/4 and 3/4, and their mix is 3/4.
    first = 0.75 * 0.75 + 0.25 * (2 * 0.75 + 0.5)
    assert first == 1.0625
    # The controller reads that summary, after the highway. Its reset gate is 1/2.
    update = sigmoid(first)
    query = (1 - update) * math.tanh(-2 * first + 0.5 * 1.0) + update * 1.0
    # Step 2 attends over both words and the first summary.
    powers = [3 ** (query * value) for value in (0.0, 1.0, first)]
    a, b, c = (power / sum(powers) for power in powers)
    mix = b * 1.0 + c * first
    second = 0.75 * mix + 0.25 * (2 * mix + 0.5)

    torch.testing.assert_close(matrix[0], torch.tensor([[0.25, 0.75, 0, 0], [a, b, 0, c]]))
    assert summary.item() == pytest.approx(second)


def test_overlap_sums_the_products_of_different_steps_over_twice_the_steps():
    attention = torch.tensor([[[0.5, 0.5, 0], [0.2, 0, 0.8]]])
    assert attention_overlap(attention).item() == pytest.approx(2 * (0.5 * 0.2) / (2 * 2))


def test_the_summary_penalty_is_the_mean_squared_share_on_summaries():
    model = tiny_model("iram", summary_weight=0.5, ngram_size=0, steps=3)
    model.model.attention.bilinear.weight.data.zero_()  # Each step attends evenly.
    output = model(torch.tensor([[5, 6, 0]]), labels=torch.tensor([0]))
    assert output.loss_terms["summaries"].item() == pytest.approx(0.5 * (1 / 9 + 1 / 4) / 3)
    torch.testing.assert_close(output.loss, sum(output.loss_terms.values()))


def test_the_loss_holds_gamma_times_the_overlap():
    model = tiny_model("iram", overlap_weight=0.5, ngram_size=0)
    output = model(torch.tensor([[5, 6, 7]]), labels=torch.tensor([0]), output_attentions=True)
    assert output.attentions[0].shape == (1, 3, 3 + 3 - 1)
    torch.testing.assert_close(
        output.loss_terms["overlap"], 0.5 * attention_overlap(output.attentions[0])[0]
    )


def test_training_with_a_large_gamma_moves_the_steps_apart():
    def overlap_after_training(gamma):
        torch.manual_seed(0)
        model = tiny_model("iram", overlap_weight=gamma, ngram_size=0)
        optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
        ids = torch.tensor([[5, 6, 7], [8, 6, 5]])
        for _ in range(30):
            optimizer.zero_grad()
            output = model(ids, labels=torch.tensor([0, 1]), output_attentions=True)
            output.loss.backward()
            optimizer.step()
        return attention_overlap(output.attentions[0]).mean().item()

    assert overlap_after_training(10.0) < overlap_after_training(0.0) / 2


@pytest.mark.parametrize("query_layers", [0, 2])
def test_attention_reads_the_context_layers_and_starts_from_the_last_layers_cell(query_layers):
    model = tiny_model("iram", ngram_size=0, context_layers=2, query_layers=query_layers).base_model
    ids, seen = torch.tensor([[5, 6, 7]]), []
    model.attention.register_forward_pre_hook(lambda _, arguments: seen.extend(arguments))
    model(ids)
    states = [model.input_highway(model.embeddings(ids[0]))]
    for layer in model.layers:
        output, (_, cell) = layer.rnn(states[-1])
        states.append(output)
    torch.testing.assert_close(seen[0][0], states[2])
    torch.testing.assert_close(seen[2][0], model.query_highway(cell.flatten()))


def test_scaled_attention_bounds_the_first_query_and_divides_the_energies():
    model = tiny_model("iram", ngram_size=0, scaled_attention=True).base_model
    ids = torch.tensor([[5, 6, 7]])
    memory, _ = model.layers[0].rnn(model.input_highway(model.embeddings(ids[0])))
    _, (_, cell) = model.layers[1].rnn(memory)
    query = model.attention.bilinear(model.query_highway(cell.flatten().tanh()))
    expected = (memory @ query / math.sqrt(len(query))).softmax(0)
    torch.testing.assert_close(model(ids, output_attentions=True).attentions[0][0, 0, :3], expected)


def test_fresh_highways_have_a_carry_bias_of_one():
    model = hf_rnn.IRAMModel(hf_rnn.IRAMConfig(vocab_size=9, hidden_size=2))
    biases = [weight for name, weight in model.named_parameters() if name.endswith("carry.bias")]
    assert len(biases) == 3
    assert torch.cat(biases).eq(1).all()


def test_maxout_takes_the_largest_piece():
    layer = Maxout(1, 2, pool=2)
    layer.pieces.load_state_dict(
        {"weight": torch.tensor([[1.0], [-1], [2], [3]]), "bias": torch.zeros(4)}
    )
    assert layer(torch.tensor([[-2.0]])).tolist() == [[2, -4]]


def spelling(word):
    return torch.from_numpy(
        hf_rnn.WordTokenizer(spell=True).reader.word_inputs([word])["char_ids"]
    ).long()


def ngrams(word):
    return [row for row in ngram_ids(spelling(word), 10**9)[0].tolist() if row]


@pytest.mark.parametrize("word", ["cat", "кот", "猫です", "🐱🐱x"])
def test_a_word_has_its_marked_2_3_and_4_grams_in_any_script(word):
    assert len(set(ngrams(word))) == 4 + 3 + 2


def test_words_share_exactly_their_common_ngrams():
    assert len(set(ngrams("cat")) & set(ngrams("Cats"))) == len(
        ["^c", "ca", "at", "^ca", "cat", "^cat"]
    )


def test_hashes_never_change_since_checkpoints_depend_on_them():
    start, a, end, base, prime = 2, 97, 3, 1_114_117, 2**31 - 1
    hashes = [start * base + a, a * base + end, ((start * base + a) * base + end) % prime]
    assert ngrams("a") == [value % 10**9 + 1 for value in hashes]


def test_a_words_vector_is_the_mean_of_its_ngrams():
    layer = CharNGrams(50, 3)
    rows = ngram_ids(spelling("cat"), 50)
    torch.testing.assert_close(
        layer(spelling("cat")[None])[0, 0], layer.table.weight[rows[rows > 0]].mean(0)
    )


@pytest.mark.parametrize(("ngram_size", "differ"), [(4, True), (0, False)])
def test_unknown_words_are_told_apart_by_spelling(ngram_size, differ):
    first, second = tiny_classifier("iram", ngram_size=ngram_size).predict(["goood", "baaad"])
    assert (first.scores != pytest.approx(second.scores, abs=1e-5)) == differ


def test_leaving_out_char_ids_is_not_silent():
    with pytest.raises(ValueError, match="char_ids"):
        tiny_model("iram")(torch.tensor([[5]]))
