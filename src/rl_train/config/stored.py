"""A stored config, read as the version that wrote it meant it."""

from typing import Any

from rl_train.compat.defaults import with_todays_defaults
from rl_train.compat.keys import renamed_tree
from rl_train.config.trees import overlay

# Where a run from before a setting existed did not behave as today's default does.
EARLIER_BEHAVIOUR = {"env": {"action_masks": False, "vary_instances": True}}


def as_meant(raw: dict[str, Any]) -> dict[str, Any]:
    raw = with_todays_defaults(renamed_tree(raw))
    return overlay(raw, overlay(EARLIER_BEHAVIOUR, raw))  # in the order of `raw`
