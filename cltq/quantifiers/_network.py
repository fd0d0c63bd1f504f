"""QuaNet's network and training loop. This is the only module that imports torch."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.optim.lr_scheduler import ReduceLROnPlateau
from tqdm import tqdm

from cltq.quantifiers.classifiers import stratified_folds

_VALIDATE_EVERY = 10
Weights = dict[str, np.ndarray]


class Schedule(NamedTuple):
    samples: int  # In each step.
    validation_samples: int
    rate: float
    patience: int
    steps: int


SCHEDULES = {"quick": Schedule(21, 63, 1e-3, 8, 240), "paper": Schedule(420, 420, 1e-4, 20, 10_000)}


class Network(nn.Module):
    """Maps samples of (posterior, hard label, vector) rows to the positive share."""

    def __init__(self, n_inputs: int, rates: np.ndarray, recurrent: bool, seed: int = 0):
        super().__init__()
        self.register_buffer("rates", torch.tensor(rates, dtype=torch.float32))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.lstm = None
            if recurrent:
                self.lstm = nn.LSTM(n_inputs, 64, 2, batch_first=True, bidirectional=True)
            self.head = nn.Sequential(
                nn.Linear(16 + 128 * recurrent, 1024),
                nn.ReLU(),
                nn.Linear(1024, 512),
                nn.ReLU(),
                nn.Linear(512, 1),
            )

    def forward(self, documents: torch.Tensor, samples: torch.Tensor) -> torch.Tensor:
        counts = documents[:, :2][samples].mean(dim=1)
        fpr, tpr = self.rates.T
        rates = self.rates.flatten().expand(len(samples), -1)
        statistics = torch.cat([counts, (counts - fpr) / (tpr - fpr), rates], dim=1)
        features = [statistics, 1 - statistics]
        if self.lstm is not None:
            ranked = samples.gather(1, documents[samples, 0].argsort(dim=1, stable=True))
            _, (last, _) = self.lstm(documents[ranked])
            features += [last[-2], last[-1]]
        return self.head(torch.cat(features, dim=1)).squeeze(1)


def choose_device(name: str | None) -> torch.device:
    """Return the named device, or the best that there is."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
    except RuntimeError:
        raise ValueError(f"device={name!r} is not a torch device, such as 'cpu'.") from None
    if device.type == "cuda" and not torch.cuda.is_available():
        raise ValueError(f"device={name!r} was asked for, but torch finds no CUDA device.")
    return device


def _draw(
    rows: np.ndarray, y: np.ndarray, n: int, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return `n` samples of the rows, with shares spread from 0 to 1, and those shares."""
    positives = np.round((np.arange(n) + rng.random(n)) / n * size)
    negative, positive = (rng.choice(rows[y[rows] == k], (n, size)) for k in (0, 1))
    samples = np.where(np.arange(size) < positives[:, None], positive, negative)
    return samples, (positives / size).astype(np.float32)


def train(
    quanet: Any, inputs: np.ndarray, y: np.ndarray, schedule: Schedule, device: torch.device
) -> tuple[Weights, pd.DataFrame]:
    """Return the weights that validated best, and the history of the loss."""
    rng = np.random.default_rng(quanet.random_state)
    network = Network(inputs.shape[1], quanet.rates_, quanet.recurrent, int(rng.integers(2**31)))
    network.to(device)
    documents = torch.tensor(inputs, device=device)
    training, held_out = stratified_folds(y, 3, quanet.random_state)[0]
    validation = _draw(held_out, y, schedule.validation_samples, quanet.sample_size, rng)
    optimiser = torch.optim.Adam(network.parameters(), lr=schedule.rate)
    plateau = ReduceLROnPlateau(optimiser, factor=0.3, patience=schedule.patience // 4)

    def loss_on(draw: tuple[np.ndarray, np.ndarray]) -> torch.Tensor:
        samples, shares = (torch.tensor(array, device=device) for array in draw)
        return nn.functional.mse_loss(network(documents, samples), shares)

    history, best, waited = [], np.inf, 0
    weights: Weights = {}
    for step in tqdm(range(1, schedule.steps + 1), "QuaNet", disable=not quanet.progress):
        optimiser.zero_grad()
        loss = loss_on(_draw(training, y, schedule.samples, quanet.sample_size, rng))
        loss.backward()
        optimiser.step()
        if step % _VALIDATE_EVERY and step < schedule.steps:
            continue
        with torch.no_grad():
            error = loss_on(validation).item()
        history.append((step, loss.item(), error))
        plateau.step(error)
        if error < best:
            best, waited = error, 0
            weights = {k: v.cpu().numpy().copy() for k, v in network.state_dict().items()}
        elif (waited := waited + 1) >= schedule.patience:
            break
    if not weights:
        raise ValueError("QuaNet's training diverged; standardise the features.")
    return weights, pd.DataFrame(history, columns=["step", "training", "validation"])


def predict(quanet: Any, inputs: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Return each sample's positive share, unclipped."""
    # A model that was fitted on a GPU still predicts where there is none.
    gpu_gone = str(quanet.device).startswith("cuda") and not torch.cuda.is_available()
    device = choose_device("cpu" if gpu_gone else quanet.device)
    network = Network(inputs.shape[1], quanet.rates_, quanet.recurrent)
    network.load_state_dict({k: torch.tensor(v) for k, v in quanet.weights_.items()})
    network.to(device).eval()
    documents = torch.tensor(inputs, dtype=torch.float32, device=device)
    with torch.no_grad():
        batches = torch.tensor(samples, dtype=torch.long, device=device).split(64)
        return torch.cat([network(documents, batch) for batch in batches]).double().cpu().numpy()
