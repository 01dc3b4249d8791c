"""Chats with the chatbot and the companion, and the truth about them."""

from personaworlds.transforms.world.conversations.talk import converse

__all__ = ["converse"]
