import numpy as np

rng = np.random.default_rng(1)
rows, features, keep = 50, 2000, 20


def accuracy(leak: bool) -> float:
    x = rng.normal(size=(rows, features))
    y = rng.choice([-1, 1], rows)  # coin flips: nothing can predict them
    right = 0
    for fold in range(5):
        held = np.arange(rows) % 5 == fold
        seen = np.full(rows, True) if leak else ~held
        chosen = np.argsort(-np.abs(y[seen] @ x[seen]))[:keep]
        weights = np.linalg.lstsq(x[~held][:, chosen], y[~held])[0]
        right += np.sum(np.sign(x[held][:, chosen] @ weights) == y[held])
    return right / rows


leaky = np.mean([accuracy(leak=True) for _ in range(20)])
honest = np.mean([accuracy(leak=False) for _ in range(20)])
print(f"features chosen on all rows:      {leaky:.0%}")
print(f"features chosen inside each fold: {honest:.0%}")
