"""The settings that models have gained since run format 1, with the values that its runs had.

A stored run that lacks a setting gets this value, so that its weights score as they did. A setting
at this value is no part of a run's name, so that the run keeps its folder. Never change a value.
"""

from typing import Any

ADDED_SETTINGS: dict[str, dict[str, Any]] = {}
