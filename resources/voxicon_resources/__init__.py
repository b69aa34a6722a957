"""Data that ships with Voxicon. CREDITS.md names each source."""

from pathlib import Path


def resource_path(name: str) -> Path:
    return Path(__file__).parent / name
