"""The small torch networks that the neural rankers share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy
import torch
from torch import nn

from spacy_pu.rankers.base import State, nested, part
from spacy_pu.rankers.vectors import VectorRanker, scaled, scaling

HIDDEN_WIDTHS = (512, 256, 128, 64)
_ROWS_PER_BLOCK = 8192


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch within the block, and restore its random state afterwards."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        yield


def perceptron(widths: Sequence[int]) -> nn.Sequential:
    """Build a multilayer perceptron with these widths, the input's first."""
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    return nn.Sequential(*layers[:-1])


def scorer(width: int) -> nn.Sequential:
    """Build the scoring network: input-512-256-128-64-1."""
    return perceptron([width, *HIDDEN_WIDTHS, 1])


def weights_of(network: nn.Sequential) -> State:
    """Return a network's weights as arrays."""
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def run_perceptron(weights: State, inputs: numpy.ndarray) -> numpy.ndarray:
    """Rebuild a perceptron from its weights, and apply it."""
    shapes = [weights[f"{2 * layer}.weight"].shape for layer in range(len(weights) // 2)]
    with torch.device("meta"):
        network = perceptron([shapes[0][1], *(outputs for outputs, _ in shapes)])
    network.load_state_dict({name: torch.tensor(a) for name, a in weights.items()}, assign=True)
    with torch.no_grad():
        blocks = torch.as_tensor(inputs).split(_ROWS_PER_BLOCK)
        return torch.cat([network(block) for block in blocks]).numpy()


def seeds_and_collection(
    scale: State, vectors: numpy.ndarray, relevant: numpy.ndarray
) -> tuple[torch.Tensor, torch.Tensor]:
    """Scale the vectors, and split them into the relevant ones and the rest."""
    inputs = scaled(scale, vectors)
    return torch.as_tensor(inputs[relevant]), torch.as_tensor(inputs[~relevant])


def draw(rows: torch.Tensor, count: int) -> torch.Tensor:
    """Sample rows with replacement."""
    return rows[torch.randint(len(rows), (count,))]


def minimise(
    parameters: Iterable[nn.Parameter],
    loss: Callable[[float], torch.Tensor],
    steps: int,
    rate: float,
) -> None:
    """Run Adam with linear decay. `loss` is given the progress of training, from 0 to 1."""
    optimizer = torch.optim.Adam(parameters, fused=True)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * (1 - step / steps)
        optimizer.zero_grad()
        loss(step / steps).backward()
        optimizer.step()


@dataclass
class NetworkRanker(VectorRanker):
    """One network, trained on batches of seeds and of the collection with a subclass's loss."""

    steps: int = 60
    learning_rate: float = 3e-4

    @abstractmethod
    def loss(
        self, network: torch.nn.Module, seeds: torch.Tensor, collection: torch.Tensor
    ) -> torch.Tensor:
        """Return the loss on one batch."""

    def fit_vectors(self, vectors: numpy.ndarray, relevant: numpy.ndarray, seed: int) -> State:
        """Train the network."""
        state = scaling(vectors)
        seeds, collection = seeds_and_collection(state, vectors, relevant)
        with seeded(seed):
            network = scorer(seeds.shape[1])

            def loss(progress: float) -> torch.Tensor:
                return self.loss(network, draw(seeds, 32), draw(collection, 96))

            minimise(network.parameters(), loss, self.steps, self.learning_rate)
        return state | nested("network", weights_of(network))

    def score_vectors(self, state: State, vectors: numpy.ndarray) -> numpy.ndarray:
        """Return the network's logits."""
        return run_perceptron(part("network", state), scaled(state, vectors))[:, 0]
