"""The jobs of gpu.py in PyTorch, in float64, from arrays in the host's memory to a result there."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

LENGTHSCALE, LAMBDA = 3.0, 1e-5
CHUNK_VALUES = 1 << 28  # 2 GiB of the kernel at a time
SAMPLE_PER_CENTRE, TOLERANCE = 8, 3e-4  # as in mercer's Nyström solver

Kernel = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


def textbook(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The Gaussian kernel as it is usually written."""
    squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
    return torch.exp(squares * (-0.5 / LENGTHSCALE**2))


def tuned(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The same as one product and an exponential in place, which is the least traffic without a fused kernel."""
    a, b = a / LENGTHSCALE, b / LENGTHSCALE
    left = torch.cat([a, -0.5 * (a * a).sum(1, keepdim=True), torch.ones_like(a[:, :1])], 1)
    right = torch.cat([b, torch.ones_like(b[:, :1]), -0.5 * (b * b).sum(1, keepdim=True)], 1)
    return (left @ right.T).exp_()


def send(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(values).cuda()


def blocks(x: torch.Tensor, centres: torch.Tensor, kernel: Kernel = tuned) -> Iterator[tuple[slice, torch.Tensor]]:
    size = CHUNK_VALUES // len(centres)
    for start in range(0, len(x), size):
        rows = slice(start, start + size)
        yield rows, kernel(x[rows], centres)


def predict(centres: np.ndarray, coefficients: np.ndarray, queries: np.ndarray, kernel: Kernel = tuned) -> np.ndarray:
    c = send(coefficients)
    return torch.cat([block @ c for _, block in blocks(send(queries), send(centres), kernel)]).cpu().numpy()


def cholesky(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    points = send(x)
    a = tuned(points, points)
    a.diagonal().add_(len(x) * LAMBDA)
    return torch.cholesky_solve(send(y)[:, None], torch.linalg.cholesky(a))[:, 0].cpu().numpy()


def spread(n: int, count: int) -> np.ndarray:
    return (2 * np.arange(count) + 1) * n // (2 * count)


def nystrom(x: np.ndarray, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Conjugate gradients with a sample's sums as the preconditioner. Gives centres, coefficients and steps."""
    rows, labels = send(x), send(y)
    centres = rows[spread(len(x), count)]
    sample = rows[spread(len(x), SAMPLE_PER_CENTRE * count)]
    penalty = tuned(centres, centres).mul_(len(x) * LAMBDA)
    h = penalty.clone()
    for _, block in blocks(sample, centres):
        h.addmm_(block.T, block, alpha=len(x) / len(sample))
    factor = robust_cholesky(h)

    residual = torch.stack([labels[part] @ block for part, block in blocks(rows, centres)]).sum(0)
    c, direction = torch.zeros_like(residual), torch.zeros_like(residual)
    goal, energy, steps = TOLERANCE**2 * float(labels @ labels), np.inf, 0
    while True:
        z = torch.cholesky_solve(residual[:, None], factor)[:, 0]
        before, energy = energy, float(residual @ z)
        if energy <= goal:
            return centres.cpu().numpy(), c.cpu().numpy(), steps
        direction = z + energy / before * direction
        product = penalty @ direction
        for _, block in blocks(rows, centres):
            product += (block @ direction) @ block
        length = energy / float(direction @ product)
        c += length * direction
        residual -= length * product
        steps += 1


def robust_cholesky(h: torch.Tensor) -> torch.Tensor:
    """Raises the diagonal by the least share that lets the factorisation succeed."""
    diagonal = h.diagonal().clone()
    for share in [0.0, *np.logspace(-15, -1, 15)]:
        h.diagonal().copy_(diagonal * (1 + share))
        factor, failed = torch.linalg.cholesky_ex(h)
        if not failed:
            return factor
    raise ArithmeticError("the preconditioner is not positive definite")


def start() -> None:
    """Creates the context, and the handles of cuBLAS and cuSOLVER."""
    cholesky(np.eye(8), np.ones(8))


def release() -> None:
    torch.cuda.empty_cache()
