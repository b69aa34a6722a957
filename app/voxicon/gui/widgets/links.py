"""Opens links in the web browser."""

from collections.abc import Callable

from PyQt6.QtCore import QUrl
from PyQt6.QtGui import QDesktopServices


def open_article_url(url: str | None, show_failure: Callable[[str], object]) -> None:
    """Open `url`, if there is one. If no browser starts, pass a message with `url` to `show_failure`."""
    if url and not QDesktopServices.openUrl(QUrl(url)):
        show_failure(f"No web browser could be started. The article is at {url}")
