"""The file that a colleague fills in. It never shows a model's guess."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from cltq.study.files import CRITICISED, MENTIONED, NONE, UNSURE, defuse, plain_label, write_csv
from cltq.support.files import SEAL, replacing
from cltq.support.tone import negative, theme_of

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LONGEST_CELL, _LONGEST_HINT, _TALLEST_ROW = 32_767, 250, 409  # Within Excel's limits.
_TEXT_WIDTH = 80
_LINE_HEIGHT = 15
_WIDTHS = {"text": _TEXT_WIDTH, "label": 22, "notes": 22, "row": 8}
_WRAPPED = {"text_wrap": True, "valign": "top"}
_CELL = _WRAPPED | {"align": "left", "border": 1, "border_color": "#D5DBE1"}
_GUIDE = "How to check"
_ABOVE_CLASSES = 5  # The guide's rows for the instructions, a gap and the header.


def write_sheet(
    table: pd.DataFrame, path: Path, classes: dict[str, str], several: bool, tone: bool
) -> None:
    """Write a sample. Each label is a list of classes, and `classes` has their descriptions."""
    labels = table["label"]
    table = table.assign(label=labels.map(";".join))
    # A sample that holds earlier work may be the only copy of it, and is never to be replaced.
    sealed_as = None if any(labels) or table["notes"].any() else "--out"
    if path.suffix.lower() != ".xlsx":
        if not table["notes"].any():
            table = table.drop(columns="notes")
        if sealed_as:
            table.loc[table.index[-1], "draw"] += f":{SEAL}"
        write_csv([list(table), *table.itertuples(index=False)], path, sealed_as)
        return
    if table["text"].str.len().max() >= _LONGEST_CELL:
        raise ValueError(f"A workbook's cell holds {_LONGEST_CELL:,} characters; use .csv.")

    used = [name.removesuffix("?") for names in labels for name in names]
    if tone:
        used = list(map(theme_of, used))
    added = {name: "" for name in used if name not in (*classes, NONE, UNSURE)}
    classes = classes | added | {NONE: "None of the classes fits.", UNSURE: "I cannot tell."}
    names_are_free = set(map(plain_label, classes)).isdisjoint(map(plain_label, table))
    task = "choose its class under 'label'"
    if several and classes.keys() != {NONE, UNSURE} and names_are_free:
        task = "put an x under every class that it touches"
        if tone:
            task = (
                f"under each theme that it touches, choose '{CRITICISED}' if it says anything bad "
                f"of that, or else '{MENTIONED}'"
            )
        ticks = {name: [_tick(name, names, tone) for names in labels] for name in classes}
        table = pd.concat([table[["row", "text"]], pd.DataFrame(ticks), table.iloc[:, 3:]], axis=1)
    elif several:
        task = f"list its classes, as in a;{negative('b') if tone else 'b'}, under 'label'"
    instructions = [
        f"1. Read each text, and {task}. The sheet '{_GUIDE}' describes them.",
        f"2. Use '{NONE}' if no class fits, and '{UNSURE}' only if you cannot tell. Skip no row.",
        "3. Work from the top. To share the work, filter by 'language' in a copy of this file.",
    ]
    if any("?" in "".join(names) for names in labels):
        how = "choose from the list" if tone else "tick that class"
        instructions.append(f"4. Settle each '?': {how}, or delete the mark.")

    content = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet("Texts")
        _add_guide(book, classes, instructions)
        _fill(book, sheet, table, classes, tone)
        _lay_out(sheet, table, instructions)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = SEAL.encode()  # A spreadsheet drops it on saving.
    with replacing(path, sealed_as) as scratch:
        scratch.write_bytes(content.getvalue())


def _marks(name: str, tone: bool) -> list[str]:
    """Return what a checker may choose under a class."""
    return [MENTIONED, CRITICISED] if tone and name not in (NONE, UNSURE) else ["x"]


def _tick(name: str, labels: list[str], tone: bool) -> str:
    marks = {name: _marks(name, tone)[0], f"{name}?": "?"}
    if tone:
        marks = {negative(name): CRITICISED, f"{negative(name)}?": f"{CRITICISED}?"} | marks
    return next((mark for label, mark in marks.items() if label in labels), "")


def _add_guide(book: Any, classes: dict[str, str], instructions: list[str]) -> None:
    guide = book.add_worksheet(_GUIDE)
    wrapped = book.add_format(_WRAPPED)
    guide.set_column("A:A", 24, wrapped)
    guide.set_column("B:B", _TEXT_WIDTH, wrapped)
    for row, line in enumerate(instructions):
        guide.merge_range(row, 0, row, 1, line, wrapped)
    guide.write_row(f"A{_ABOVE_CLASSES}", ["class", "description"], book.add_format({"bold": True}))
    for row, described in enumerate(classes.items(), _ABOVE_CLASSES):
        guide.write_row(row, 0, described)
    guide.fit_to_pages(1, 0)


def _fill(book: Any, sheet: Any, table: pd.DataFrame, classes: dict[str, str], tone: bool) -> None:
    """Write the cells. Those for answers are tinted, and offer a list if any class is known."""
    plain = book.add_format(_CELL)
    # These hold text, or a spreadsheet would turn the label 1.10 into 1.1.
    tinted = book.add_format(_CELL | {"bg_color": "#FFF8DC", "num_format": "@"})
    sheet.write_row("A1", table, book.add_format(_CELL | {"bold": True, "bg_color": "#DDE7F2"}))
    answers = ["label"] if "label" in table else classes
    for column, name in enumerate(table):
        width = _WIDTHS.get(name, min(max(len(name) + 5, 11), 18))
        sheet.set_column(column, column, width, options={"hidden": name in ("chance", "draw")})
        for row, cell in enumerate(table[name], 1):
            if isinstance(cell, str):
                cell = defuse(_NOT_IN_XML.sub(" ", cell))
            sheet.write(row, column, cell, tinted if name in answers else plain)
        if name in answers and classes.keys() != {NONE, UNSURE}:
            rule: dict[str, Any] = {"validate": "list", "error_type": "warning"}
            if name == "label":
                first, last = _ABOVE_CLASSES + 1, _ABOVE_CLASSES + len(classes)
                rule["source"] = f"='{_GUIDE}'!$A${first}:$A${last}"
            else:
                rule |= {
                    "source": _marks(name, tone),
                    "input_message": classes[name][:_LONGEST_HINT],
                }
            sheet.data_validation(1, column, len(table), column, rule)


def _lay_out(sheet: Any, table: pd.DataFrame, instructions: list[str]) -> None:
    """Make the rows as tall as their texts, put the instructions beside them, and fit the page."""
    for row, text in enumerate(table["text"], 1):
        # In this encoding, the letters that are twice as wide take two bytes.
        paragraphs = text.encode("gb18030", "replace").split(b"\n")
        n_lines = sum(1 + len(paragraph) // _TEXT_WIDTH for paragraph in paragraphs)
        sheet.set_row(row, min(_LINE_HEIGHT * n_lines + 3, _TALLEST_ROW))
    n_rows, n_columns = table.shape
    box = {"width": 330, "height": 190, "x_offset": 10, "y_offset": 5}
    sheet.insert_textbox(1, n_columns, "\n".join(instructions), box)
    sheet.print_area(0, 0, n_rows, n_columns - 1)
    sheet.autofilter(0, 0, n_rows, n_columns - 1)
    sheet.freeze_panes("A2")
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
