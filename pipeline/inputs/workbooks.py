"""Converts a workbook's sheets to CSV, so that headers, titles and blank rows are treated as in any other table."""

import csv
import io

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

# A spreadsheet keeps 15 digits of a number, so a longer id has lost some.
EXACT_BELOW = 1e15


def sheets_as_csv(content: bytes) -> dict[str, bytes]:
    """Each visible sheet that has cells, by its name. A line of the CSV is the sheet's row of that number."""
    workbook, sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)), {}
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            text = io.StringIO()
            rows = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False)
            csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(map(_text, row) for row in rows)
            sheets[sheet.name] = text.getvalue().encode()
    return {name: text for name, text in sheets.items() if text}


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, int | float):
        return f"{cell:.15g}" if abs(cell) < EXACT_BELOW else f"{cell:.14E}"
    # A carriage return is read as a line break within the cell, and does not count as a line of the file.
    return str(cell).replace("\r\n", "\r").replace("\n", "\r")
