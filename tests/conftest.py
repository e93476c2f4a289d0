"""Fixtures that several test files share."""

from browsing import browser, chromium, open_page, visit

__all__ = ["browser", "chromium", "open_page", "visit"]
