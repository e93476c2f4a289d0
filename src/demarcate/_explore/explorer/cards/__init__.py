"""The cards beside the explorer's picture, each with its controls and its marks."""
