import numpy as np

rng = np.random.default_rng(1)
sigma = 0.5
x = np.sort(rng.random(400))
y = np.sin(2 * np.pi * x) + rng.normal(0, sigma, len(x))

steps = np.diff(y)  # each label minus its neighbour's
floor = np.mean(steps**2) / 2  # fill in, without using sigma

print("your estimate ", floor)
print("the true floor", sigma**2)
