"""Fixtures that several test files share."""

from browsing import browser, visit

__all__ = ["browser", "visit"]
