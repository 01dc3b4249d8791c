"""How a file of the log or the catalogue is opened."""

import codecs

from pydantic import Field, field_validator

from personaworlds.schemas.settings.section import Section


class FileSettings(Section):
    """What a file cannot always say about itself."""

    header: tuple[str, ...] | None = Field(None, min_length=1)
    """The column names, in order, for delimited files that have no header row."""
    delimiter: str | None = Field(None, pattern=r'^(::|[\x01-\x7f&&[^\w"\r\n\\]])$')
    """The ASCII character between fields, or `::`. Unset, it is a comma, tab, semicolon, bar or `::`."""
    quoted: bool = True
    """Whether fields may be quoted. Turn it off for a raw dump, where two stray quotes could enclose other rows."""
    encoding: str | None = None
    """A Python codec name, such as `shift_jis`. Unset, UTF-8, UTF-16, UTF-32 and Windows-1252 are told apart."""
    members: tuple[str, ...] = Field((), json_schema_extra={"private": True})
    """The files to read within a zip archive or a folder, as globs for the end of their paths, such as
    `history/watch-*.json`. Unset, every data file is read."""
    sheets: tuple[str, ...] = Field((), json_schema_extra={"private": True})
    """The sheets to read in a workbook. Unset, it is the only one, or the only one with known headers."""
    lists: tuple[str, ...] = Field((), json_schema_extra={"private": True})
    """The keys of the lists that hold the rows, in a JSON object with several lists."""

    @field_validator("members", "sheets", "lists", mode="before")
    @classmethod
    def _one_or_several(cls, names: object) -> object:
        several = names if isinstance(names, list | tuple) else [names]
        return [str(name) if isinstance(name, int) else name for name in several]

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and "".encode(name).decode(name) + codecs.lookup(name).name
        except LookupError:
            raise ValueError("not a text encoding that Python knows") from None
