"""The built-in writer: planned lines and a grammar in, text out."""

from personaworlds.transforms.writing.grammar.parser import Grammar, GrammarError, grammar
from personaworlds.transforms.writing.grammar.voice import registers, voices
from personaworlds.transforms.writing.grammar.writer import write

__all__ = ["Grammar", "GrammarError", "grammar", "registers", "voices", "write"]
