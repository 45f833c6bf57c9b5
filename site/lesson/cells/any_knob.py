import biasvariance as bv

world = bv.Scenario(truth="step", n=60, sigma=0.3)
result = bv.sweep(bv.Tree(), "max_depth", range(9), world)
# Try: bv.sweep(bv.Polynomial(), "degree", range(16), world)

print(f"best {result.parameter}: {result.best}")
print(f"its total error: {result.total.min():.3f}")
result.plot()
