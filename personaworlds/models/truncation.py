"""Tells from a server's own count of tokens that it read only part of a prompt, as Ollama does without an error."""

import re

from personaworlds.transforms.writing.llm.protocol import Reply, Request

# Tokenizers split text into such pieces before they split it further: a word with the mark before it, up to three
# digits, or a run of marks. All that is not ASCII counts as letters, so other scripts are undercounted.
_MARK, _LETTER = r"[!-/:-@\[-`{-~]", r"[^\s!-@\[-`{-~]"
PIECE = re.compile(rf"{_MARK}?{_LETTER}+|[0-9]{{1,3}}|{_MARK}+")
# Room for a tokenizer that joins a few pieces.
LEAST_TOKENS_PER_PIECE = 0.9
# No context is smaller than this. A lower count is a placeholder, or leaves out what the server had cached.
SMALLEST_CONTEXT = 250


def is_truncated(request: Request, reply: Reply) -> bool:
    pieces = sum(len(PIECE.findall(message["content"])) for message in request.messages)
    return SMALLEST_CONTEXT <= reply.prompt_tokens < LEAST_TOKENS_PER_PIECE * pieces
