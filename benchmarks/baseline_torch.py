"""The image decoder in eager PyTorch, and the paper's two solvers with its authors' settings."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn

torch.set_num_threads(1)


def network(decoder, weights):
    """A function of no arguments that gives the flat image, and its parameters."""
    layers, arrays = [], [torch.tensor(array, dtype=torch.float32) for array in weights]
    for number, matrix in enumerate(arrays[::3]):
        convolution = nn.Conv2d(*matrix.shape, 1, bias=False)
        convolution.weight.data = matrix.T[:, :, None, None].contiguous()
        layers.append(convolution)
        if 3 * number + 1 < len(arrays):
            norm = nn.BatchNorm2d(matrix.shape[1], track_running_stats=False)
            norm.weight.data, norm.bias.data = arrays[3 * number + 1 : 3 * number + 3]
            size = decoder.layout[number + 2, :2].tolist()
            layers += [nn.ReLU(), norm, nn.Upsample(size, mode="bilinear", align_corners=False)]
    model = nn.Sequential(*layers, nn.Sigmoid())
    latent = torch.tensor(decoder.latent, dtype=torch.float32).reshape(1, *decoder.layout[0])
    latent = latent.permute(0, 3, 1, 2).contiguous()
    return lambda: model(latent).permute(0, 2, 3, 1).reshape(-1), list(model.parameters())


def _step(optimiser, loss):
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def fitter(decoder, weights, target, rate):
    """A function that takes a number of Adam steps and returns the image."""
    image, parameters = network(decoder, weights)
    optimiser, target = torch.optim.Adam(parameters, rate), torch.tensor(np.float32(target))

    def run(steps):
        for _ in range(steps):
            _step(optimiser, nn.functional.mse_loss(image(), target))
        return image().detach().numpy()

    return run


def batch_solver(decoder, weights, matrices, ys, schedule, device):
    """A function that takes a number of Net-PGD rounds on every problem and returns the images."""
    A, y = torch.tensor(matrices, device=device), torch.tensor(ys, device=device)[..., None]
    latent = torch.tensor(np.float32(decoder.latent), device=device).reshape(
        -1, decoder.layout[0, 2]
    )

    def images(parameters):
        x, sizes = parameters[0].mT @ latent.T, decoder.layout[1:, :2].tolist()
        for block, (small, large) in enumerate(pairwise(sizes)):
            gain, offset, matrix = parameters[3 * block + 1 : 3 * block + 4]
            x = nn.functional.instance_norm(x.relu()) * gain[..., None] + offset[..., None]
            x = (matrix.mT @ x).unflatten(
                2, small
            )  # before the enlargement, with which it commutes
            x = nn.functional.interpolate(x, large, mode="bilinear").flatten(2)
        return x.sigmoid().mT.reshape(len(x), -1, 1)

    def run(rounds):
        parameters = [torch.tensor(array, device=device, requires_grad=True) for array in weights]
        optimiser = torch.optim.Adam(parameters, schedule.rate, fused=True)
        for _ in range(rounds):
            with torch.no_grad():
                x = images(parameters)
                target = x - schedule.step * (A.mT @ (A @ x - y))
            for _ in range(schedule.inner):
                _step(optimiser, (images(parameters) - target).square().mean(1).sum())
        return images(parameters).detach().cpu().numpy()[..., 0]

    return run


def _misfit(A, y, model):
    A, y = torch.tensor(np.float32(A)), torch.tensor(np.float32(y))
    return lambda x: nn.functional.mse_loss(A @ x if model == "linear" else (A @ x).abs(), y)


def net_gd(A, y, decoder, model, seed):
    """SGD with momentum on the weights. Returns the iterate with the least loss."""
    rate, steps, slower = (0.3, 10_000, 5000) if model == "linear" else (0.08, 5000, 3000)
    image, parameters = network(decoder, decoder.random_weights(seed))
    optimiser, misfit = torch.optim.SGD(parameters, rate, momentum=0.9), _misfit(A, y, model)
    least, best = np.inf, None
    for step in range(steps):
        if step == slower:
            optimiser.param_groups[0]["lr"] *= 0.7
        loss = misfit(x := image())
        if loss.item() < least:
            least, best = loss.item(), x.detach()
        _step(optimiser, loss)
    return best.numpy()


def net_pgd(A, y, decoder, model, seed):
    """1000 steps on the image at η = 20/n with momentum, each projected by 13 steps of SGD."""
    image, parameters = network(decoder, decoder.random_weights(seed))
    x, misfit = image().detach().requires_grad_(), _misfit(A, y, model)
    outer = torch.optim.SGD([x], 10, momentum=0.9)  # the gradient of a mean carries 2/n
    inner = torch.optim.SGD(parameters, 0.5, momentum=0.9)
    least, best = np.inf, None
    for _ in range(1000):
        loss = misfit(x)
        if loss.item() < least:
            least, best = loss.item(), x.detach().clone()
        _step(outer, loss)
        for _ in range(13):
            _step(inner, nn.functional.mse_loss(image(), x.detach()))
        with torch.no_grad():
            x.copy_(image())
    return best.numpy()
