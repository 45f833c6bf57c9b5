import matplotlib.pyplot as plt
import numpy as np

rng = np.random.default_rng(3)
size = rng.uniform(800, 3500, 120)
price = 120 + 0.2 * size - 0.000035 * size**2 + rng.normal(0, 18, 120)
train, test = slice(0, 80), slice(80, 120)

plt.scatter(size[train], price[train], s=10, color="gray")
grid = np.linspace(size.min(), size.max(), 300)

print("degree  training RMSE  test RMSE")
for degree in [1, 3, 15]:
    fit = np.polynomial.Legendre.fit(size[train], price[train], degree)
    miss = fit(size) - price
    rmse = [np.sqrt(np.mean(miss[rows] ** 2)) for rows in (train, test)]
    print(f"{degree:6} {rmse[0]:14.1f} {rmse[1]:10.1f}")
    plt.plot(grid, fit(grid), label=f"degree {degree}")

plt.gca().set(xlabel="size", ylabel="price", ylim=(200, 470))
plt.legend()
