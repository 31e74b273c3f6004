import numpy as np
import pytest
import torch

from dbnivec.errors import InputError
from dbnivec.models.convnets.muon import orthogonalised
from dbnivec.models.convnets.syllable_net import outputs
from dbnivec.models.convnets.syllable_training import (
    IGNORED,
    NetworkSettings,
    pack,
    random_net,
    train_syllable_net,
)

SMALL = NetworkSettings(step_channels=8, syllable_channels=16, epochs=1, learning_rate=0.02)


def test_a_packed_torch_batch_gives_what_numpy_gives_each_utterance_alone():
    rng = np.random.default_rng(0)
    net = random_net(8, 5, 3, SMALL, seed=0)
    net = net.converted(lambda x: x + rng.normal(0, 0.1, x.shape).astype(np.float32))
    inputs = rng.standard_normal((10, 8, 5)).astype(np.float32)
    batch = pack(inputs, np.zeros((10, 1), int), np.array([4, 1, 5]), rows=16)
    present = torch.tensor(batch.classes != IGNORED)
    logits, _ = outputs(net.converted(torch.tensor), torch.tensor(batch.inputs), present)
    alone = np.vstack([net.analyse(each).probabilities for each in np.split(inputs, [4, 5])])
    np.testing.assert_allclose(logits[present[:, 0]].softmax(1), alone, atol=1e-5)


def slopes(rng, count=60):
    """Noisy lines. The class is whether the one before rises; the side task, if this one does."""
    rises = rng.integers(2, size=count)
    lines = (2 * rises - 1)[:, None] * np.linspace(-1, 1, 4) + rng.normal(0, 0.2, (count, 4))
    return lines[..., None], np.column_stack([np.r_[0, rises[:-1]], rises])


def train(spoil=0.0, batches=80, device="cpu"):
    rng = np.random.default_rng(0)

    def epoch():
        for number in range(batches):
            inputs, classes = slopes(rng)
            yield number / batches, pack(inputs + spoil, classes, np.array([60]), 64)

    return train_syllable_net(random_net(4, 1, 2, SMALL, 0), epoch, [2], SMALL, 0, device)[0]


def test_training_learns_from_a_neighbour(torch_device):
    inputs, classes = slopes(np.random.default_rng(1), 200)
    net = train(device=torch_device)
    assert np.mean(net.analyse(inputs).probabilities.argmax(1) == classes[:, 0]) > 0.95


def test_one_seed_gives_one_network():
    np.testing.assert_array_equal(train(batches=3).head.weights, train(batches=3).head.weights)


def test_divergence_is_refused():
    with pytest.raises(InputError, match="diverged in epoch 1"):
        train(spoil=np.nan, batches=2)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_orthogonalising_keeps_singular_vectors_and_evens_the_values(shape):
    matrix = np.random.default_rng(0).standard_normal(shape)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalised(torch.tensor(matrix)).numpy() @ right.T
    np.testing.assert_allclose(values, np.diag(np.diag(values)), atol=1e-9)
    np.testing.assert_allclose(np.diag(values), 1, atol=0.35)
