"""The file that a colleague fills in. It never shows a model's guess."""

import io
import re
import zipfile
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from cltq.study.files import NONE, UNSURE, Table, defuse, plain_label, write_csv
from cltq.support.files import replacing

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LONGEST_CELL, _TEXT_WIDTH, _LINE_HEIGHT, _TALLEST_ROW = 32_767, 80, 15, 409
_UNTOUCHED = b"cltq: as written"  # The archive's comment. A spreadsheet drops it on saving.
_HOLDS_WORK = ("xl/worksheets/sheet", "xl/comments", "xl/drawings/")
_WRAPPED = {"text_wrap": True, "valign": "top"}
_WIDTHS = {"text": _TEXT_WIDTH, "label": 22, "notes": 22, "row": 8}
_GUIDE = "How to check"


def _untouched(path: Path, data: Table) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            # A sample that an earlier release wrote has one sheet, and no mark.
            if sum(name.startswith(_HOLDS_WORK) for name in archive.namelist()) != 1:
                return archive.comment == _UNTOUCHED
    table = Table(path)
    added = set(table.columns[3:]) - {"chance", "language", "draw"}
    if table.columns[:3] != ["row", "text", "label"] or any(cells[2] for _, cells in table):
        return False
    return all(data.has(name.removesuffix(" (group)")) for name in added)


def check_replaceable(path: Path, data: Table) -> None:
    """Refuse a name that is of no sample, or a file that may hold someone's work."""
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise ValueError(f"The sample's name must end in .csv, .tsv or .xlsx, not {path.name!r}.")
    with suppress(ValueError):
        if not path.exists() or not path.stat().st_size or _untouched(path, data):
            return
    raise ValueError(f"{path} is already there and may hold your work; choose another name.")


def _instructions(several: bool, ticks: bool) -> list[str]:
    how = ("list its classes, as in a;b," if several else "choose its class") + " under 'label'"
    how = "put an x under every class that it touches" if ticks else how
    return [
        f"1. Read each text, and {how}. The sheet '{_GUIDE}' describes them.",
        f"2. Use '{NONE}' if no class fits, and '{UNSURE}' only if you cannot tell. Skip no row.",
        "3. Work from the top. To share the work, filter by 'language' in a copy of this file.",
    ]


def _fill_guide(book: Any, guide: Any, classes: dict[str, str], lines: list[str]) -> None:
    wrapped = book.add_format(_WRAPPED)
    bold = book.add_format({"bold": True})
    guide.set_column(0, 0, 24, wrapped)
    guide.set_column(1, 1, _TEXT_WIDTH, wrapped)
    for row, line in enumerate(lines):
        guide.merge_range(row, 0, row, 1, line, wrapped)
    guide.write_row(4, 0, ["class", "description"], bold)
    for row, pair in enumerate(classes.items(), 5):
        guide.write_row(row, 0, pair)


def _workbook(table: pd.DataFrame, classes: dict[str, str], several: bool) -> bytes:
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    book, ticks = xlsxwriter.Workbook(content := io.BytesIO(), options), "label" not in table
    sheet, guide = book.add_worksheet("Texts"), book.add_worksheet(_GUIDE)
    _fill_guide(book, guide, classes, lines := _instructions(several, ticks))
    plain = _WRAPPED | {"align": "left", "border": 1, "border_color": "#D5DBE1"}
    cell, answer = book.add_format(plain), book.add_format(plain | {"bg_color": "#FFF8DC"})
    header = book.add_format(plain | {"bold": True, "bg_color": "#DDE7F2"})
    sheet.write_row(0, 0, list(table), header)
    answers = [table.columns.get_loc(name) for name in (classes if ticks else ["label"])]
    for j, name in enumerate(table):
        width = _WIDTHS.get(name, min(len(name) + 5, 18))
        sheet.set_column(j, j, width, options={"hidden": name in ("chance", "draw")})
        for i, value in enumerate(table[name], 1):
            value = defuse(_NOT_IN_XML.sub(" ", value)) if isinstance(value, str) else value
            sheet.write(i, j, value, answer if j in answers else cell)
        if j in answers and len(classes) > 2:
            source = ["x"] if ticks else f"='{_GUIDE}'!$A$6:$A${5 + len(classes)}"
            hint = {"input_message": classes[name][:250]} if ticks else {}
            rule = {"validate": "list", "source": source, "error_type": "warning"}
            sheet.data_validation(1, j, len(table), j, rule | hint)
    for i, text in enumerate(table["text"], 1):
        widths = map(len, text.encode("gb18030", "replace").split(b"\n"))  # Han letters are double.
        height = sum(1 + width // _TEXT_WIDTH for width in widths)
        sheet.set_row(i, min(_LINE_HEIGHT * height + 3, _TALLEST_ROW))
    # The same three lines stand where the sheet opens.
    box = {"width": 330, "height": 190, "x_offset": 10, "y_offset": 5}
    sheet.insert_textbox(1, len(table.columns), "\n".join(lines), box)
    sheet.print_area(0, 0, len(table), len(table.columns) - 1)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    guide.fit_to_pages(1, 0)
    book.close()
    if not table.iloc[:, answers].ne("").to_numpy().any():
        with zipfile.ZipFile(content, "a") as archive:
            archive.comment = _UNTOUCHED
    return content.getvalue()


def write_sheet(table: pd.DataFrame, path: Path, classes: dict[str, str], several: bool) -> None:
    """Write a sample. `classes` has their descriptions; under `several`, a label is a list."""
    labels, table = table["label"], table.assign(label=table["label"].map(";".join))
    if path.suffix.lower() != ".xlsx":
        table = table if table["notes"].any() else table.drop(columns="notes")
        write_csv(chain([list(table)], table.itertuples(index=False)), path)
        return
    if table["text"].str.len().max() >= _LONGEST_CELL:
        raise ValueError(f"A workbook's cell holds {_LONGEST_CELL:,} characters; use .csv.")
    used = {name: "" for own in labels for name in own if name not in (*classes, NONE, UNSURE)}
    classes = classes | used | {NONE: "None of the classes fits.", UNSURE: "I cannot tell."}
    clash = {*map(plain_label, classes)} & {*map(plain_label, table)}
    if several and len(classes) > 2 and not clash:
        ticks = pd.DataFrame({k: ["x" * (k in own) for own in labels] for k in classes})
        table = pd.concat([table.iloc[:, :2], ticks, table.iloc[:, 3:]], axis=1)
    content = _workbook(table, classes, several)
    with replacing(path) as scratch:
        scratch.write_bytes(content)
