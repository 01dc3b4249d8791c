"""The former path of `transforms.text.placeholders.KINDS`."""

from personaworlds.transforms.text.placeholders import KINDS

__all__ = ["KINDS"]
