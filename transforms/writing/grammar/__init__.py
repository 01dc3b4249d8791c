"""A template grammar, which words the tasks: planned lines in, text out."""

from personaworlds.transforms.writing.grammar.parser import Grammar, GrammarError, grammar
from personaworlds.transforms.writing.grammar.writer import write

__all__ = ["Grammar", "GrammarError", "grammar", "write"]
