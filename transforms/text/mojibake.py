"""Mends mojibake: UTF-8 that some earlier program read in a one-byte encoding, as `JosÃ©` is of `José`."""

import polars as pl

from personaworlds.transforms.text.columns import map_non_ascii, map_where

# The encodings that ftfy can undo.
_ENCODINGS = ("latin-1", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1257", "iso-8859-2", "macroman", "cp437")
_LEADING_BYTES, _CONTINUATION_BYTES = bytes(range(0xC2, 0xF5)), bytes(range(0x80, 0xC0))


def _any_of(codes: bytes, encoding: str) -> str:
    return "[" + "".join(f"\\u{ord(character):04x}" for character in codes.decode(encoding, "ignore")) + "]"


# The first two bytes of a character, as each encoding shows them. A no-break space has often become a plain one.
_GARBLED = "|".join(
    [*(_any_of(_LEADING_BYTES, name) + _any_of(_CONTINUATION_BYTES, name) for name in _ENCODINGS), "[ÂÃ] "]
)


def mend_mojibake(texts: pl.Series) -> pl.Series:
    """The texts as they were before they were garbled. Only those that could be are given to ftfy."""
    return map_non_ascii(texts, lambda some: map_where(some, some.str.contains(_GARBLED), _mend))


def _mend(texts: pl.Series) -> pl.Series:
    from ftfy import fix_encoding

    # Reading turned no-break spaces into plain ones, also where one was the second half of a garbled no-break space.
    as_read = texts.str.replace_all(r"([\d\p{Ll}\p{P}])Â ", "${1}Â\xa0")
    mended = pl.Series([fix_encoding(text) for text in as_read], dtype=pl.String)
    return map_where(mended, mended != texts, lambda some: some.str.normalize("NFC").str.replace_all("\xa0", " "))
