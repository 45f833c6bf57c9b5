import numpy as np

import biasvariance as bv
from biasvariance.data.samples import homes

size, price, held_out = homes()
x, y = size[~held_out], price[~held_out]
scores = [bv.cross_validate(bv.Polynomial(d), x, y, "loo") for d in range(16)]
error = np.array([score.mse for score in scores])  # error[d] is degree d's
se = np.array([score.se for score in scores])
best = error.argmin()

bar = error[best] + se[best]  # fill in: the highest error that passes
pick = np.flatnonzero(error <= bar)[0]  # fill in: the first degree to pass

print("errors:", error.round())
print("lowest at degree", best, "and the rule picks", pick)
