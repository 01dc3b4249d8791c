"""Puts each observed engagement on a platform, as an action, and gives each item the look of a post."""

from personaworlds.transforms.world.platforms.looks import add_display_fields
from personaworlds.transforms.world.platforms.routing import route

__all__ = ["add_display_fields", "route"]
