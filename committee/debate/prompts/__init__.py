"""The debate's prompt files."""

from pathlib import Path

FOLDER = Path(__file__).parent
