import numpy as np

bullseye = 10
darts = np.random.default_rng(1).normal(13, 2, size=1000)  # along a line

bias2 = (darts.mean() - bullseye) ** 2  # fill in
variance = np.mean((darts - darts.mean()) ** 2)  # fill in

print("bias²            ", bias2)
print("variance         ", variance)
print("mean squared miss", np.mean((darts - bullseye) ** 2))
