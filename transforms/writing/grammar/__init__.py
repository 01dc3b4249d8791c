"""The built-in writer: planned lines and a grammar in, text out."""

from personaworlds.transforms.writing.grammar.syntax import Grammar, GrammarError, grammar
from personaworlds.transforms.writing.grammar.voice import manners, voices
from personaworlds.transforms.writing.grammar.writing import write

__all__ = ["Grammar", "GrammarError", "grammar", "manners", "voices", "write"]
