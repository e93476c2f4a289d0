"""Nearest points for tree ensembles, by branch and bound over boxes of cells. `docs/proofs.md` derives the bounds."""
