"""Finds the members of a zip archive, and picks the sheets of a workbook."""

import re
from dataclasses import replace

from personaworlds.pipeline.inputs.files import FORMATS, File, archive_at, sheets_of
from personaworlds.pipeline.inputs.layout import sniff
from personaworlds.pipeline.inputs.options import ReadOptions
from personaworlds.schemas.errors import InputError

ZIP, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}
WORKBOOK_NAME = re.compile(r".*\.(xls[xmb]?|ods)", re.IGNORECASE)


def kind_of(file: File, by_content: bool) -> str:
    """`archive`, `workbook` or `file`. Opening every file of a folder is slow, so there the name must suggest it."""
    if not by_content and not re.fullmatch(FORMATS["second_choice_name"], file.name):
        return "file"
    with file.open() as raw:
        magic = raw.read(4)
    if magic == ZIP and file.member:
        return "workbook" if WORKBOOK_NAME.fullmatch(file.name) else "file"
    if magic == ZIP:
        return "workbook" if WORKBOOK_PARTS & {*archive_at(file.location, file.modified).namelist()} else "archive"
    return "workbook" if magic == OLD_WORKBOOK else "file"


def members(archive: File) -> list[File]:
    entries = [entry for entry in archive_at(archive.location, archive.modified).infolist() if not entry.is_dir()]
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError(f"{archive} is protected by a password. Unpack it.")
    return [replace(archive, member=entry.filename, size=entry.file_size) for entry in entries]


def sheets(workbook: File, options: ReadOptions) -> list[File]:
    """The sheets that the settings name, or else the only one, or the only one with known headers."""
    workbook = replace(workbook, size=0)
    found = {name: replace(workbook, sheet=name, size=len(text)) for name, text in sheets_of(workbook).items()}
    chosen = options.settings.sheets or [
        name
        for name, sheet in found.items()
        if len(found) == 1 or len(options.finder.wanted(sniff(sheet, options).header)) > 1
    ]
    if not {*chosen} <= {*found} or (len(chosen) != 1 and not options.settings.sheets):
        raise InputError(
            f"{workbook} has the sheets: {', '.join(found) or 'none with any cells'}. "
            f"Name those to read in {options.finder.section}.sheets."
        )
    return [found[name] for name in chosen]
