"""Learning a boundary: the perceptron, separability, and units combined into curves."""
