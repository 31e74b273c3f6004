"""Update rules. Each keeps its state beside one flat array of parameters, changed in place."""

from collections.abc import Callable
from itertools import count

from dbnivec.models.device import Array, namespace

Update = Callable[[Array], None]  # takes the gradient, and may overwrite it

# Added to running means, which for a dead unit would decay into slow denormal numbers.
_FLOOR = 1e-30


def sgd(parameters: Array, rate: float, momentum: float) -> Update:
    velocity = namespace(parameters).zeros_like(parameters)

    def update(gradient: Array) -> None:
        nonlocal parameters, velocity
        gradient *= rate
        if momentum:
            velocity *= momentum
            velocity += gradient
            velocity += _FLOOR
        parameters -= velocity if momentum else gradient

    return update


def adadelta(parameters: Array, rate: float, decay: float = 0.95, epsilon: float = 1e-6) -> Update:
    """Zeiler (2012), with his constants: step = gradient * RMS(past steps) / RMS(gradients)."""
    xp = namespace(parameters)
    # Both mean squares include epsilon, which also keeps them from becoming denormal.
    gradient_power, step_power = (xp.full_like(parameters, epsilon) for _ in range(2))

    def update(gradient: Array) -> None:
        nonlocal parameters
        _track(gradient_power, gradient * gradient + epsilon, decay)
        step = gradient * xp.sqrt(step_power / gradient_power)
        _track(step_power, step * step + epsilon, decay)
        parameters -= rate * step

    return update


def adam(parameters: Array, rate: float) -> Update:
    """Kingma and Ba (2015), with their constants."""
    xp = namespace(parameters)
    mean, power = xp.zeros_like(parameters), xp.zeros_like(parameters)
    steps = count(1)

    def update(gradient: Array) -> None:
        nonlocal parameters
        step = next(steps)
        _track(power, gradient * gradient + _FLOOR, 0.999)
        _track(mean, gradient + _FLOOR, 0.9)
        rms = xp.sqrt(power / (1 - 0.999**step)) + 1e-8
        parameters -= rate / (1 - 0.9**step) * mean / rms

    return update


def _track(mean: Array, latest: Array, decay: float) -> None:
    """mean <- decay * mean + (1 - decay) * latest, in place."""
    mean -= latest
    mean *= decay
    mean += latest
