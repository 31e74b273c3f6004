"""Xia and Liu's training as it is ordinarily written in PyTorch: the peer of our trainers.

Minibatches are cut straight from tensors in memory, which is much quicker than a DataLoader.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from dbnivec.models.dbn.network import Examples, FinetuneSettings
from dbnivec.models.dbn.rbm import RbmSettings
from dbnivec.models.layers import Stack


def pretrain(frames: np.ndarray, settings: RbmSettings) -> list[float]:
    """Gaussian RBMs with bounded noisy ReLUs. Returns each one's last reconstruction error."""
    torch.manual_seed(0)
    data, errors = torch.from_numpy(frames), []
    rate = settings.learning_rate / settings.batch_size
    for size in settings.hidden:
        w = torch.randn(data.shape[1], size) * settings.first_variance**0.5
        b, c = torch.zeros(data.shape[1]), torch.zeros(size)
        for _ in range(settings.epochs):
            losses = []
            for rows in torch.randperm(len(data)).split(settings.batch_size):
                v0 = data[rows]
                x = torch.addmm(c, v0, w)
                h0 = x.clamp(0, 1)
                sample = (x + torch.randn_like(x) * x.sigmoid().sqrt()).clamp(0, 1)
                v1 = torch.addmm(b, sample, w.T)
                h1 = torch.addmm(c, v1, w).clamp(0, 1)
                w += rate * (v0.T @ h0 - v1.T @ h1)
                b += rate * (v0 - v1).sum(0)
                c += rate * (h0 - h1).sum(0)
                losses.append(functional.mse_loss(v1, v0).item())
        errors.append(float(np.mean(losses)))
        if len(errors) < len(settings.hidden):
            data = torch.addmm(c, data, w).clamp_(0, 1)
    return errors


def finetune(
    stack: Stack, examples: Examples, num_classes: int, settings: FinetuneSettings
) -> float:
    """Both heads with autograd and Adadelta. Returns the last epoch's loss."""
    torch.manual_seed(0)
    inputs, classes, posteriors = map(torch.from_numpy, examples)
    body = nn.Sequential()
    for layer in map(torch.from_numpy, stack.layers):
        linear = nn.Linear(layer.shape[1] - 1, len(layer))
        linear.load_state_dict({"weight": layer[:, :-1], "bias": layer[:, -1]})
        body.extend([linear, nn.Hardtanh(0, 1)])
    heads = [nn.Linear(len(stack.layers[-1]), size) for size in (num_classes, posteriors.shape[1])]
    optimizer = torch.optim.Adadelta(nn.ModuleList([body, *heads]).parameters(), rho=0.95)
    for _ in range(settings.epochs):
        losses = []
        for rows in torch.randperm(len(inputs)).split(settings.batch_size):
            top = body(inputs[rows])
            cross_entropy = functional.binary_cross_entropy_with_logits(
                heads[1](top), posteriors[rows], reduction="sum"
            )
            emotion_loss = functional.cross_entropy(heads[0](top), classes[rows])
            loss = cross_entropy / len(rows) + settings.alpha * emotion_loss
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
    return float(np.mean(losses))
