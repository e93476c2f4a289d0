"""Scenes on Matplotlib axes, and the verbs that make figures."""
