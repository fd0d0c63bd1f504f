"""Fills in a sheet of the example study, in the place of a person: python fill_in.py SHEET

The reviews are put together from model-written sentences. sentences.csv has the model's label of
each sentence that is about a theme.
"""

import sys
from pathlib import Path

import pandas as pd

SENTENCES = pd.read_csv(Path(__file__).with_name("sentences.csv"))
THEMES = pd.read_csv(Path(__file__).with_name("codes.csv"))["class"]


def answers(text: str) -> dict[str, str]:
    """Return what a checker would choose in each column of a review's row."""
    labels = {label for sentence, label in SENTENCES.to_numpy() if sentence in text}
    mentioned = {theme: "mentioned" for theme in THEMES if theme in labels}
    criticised = {theme: "criticised" for theme in THEMES if f"{theme} (negative)" in labels}
    return mentioned | criticised or {"none": "x"}


def fill_in(path: str) -> None:
    sheets = pd.read_excel(path, sheet_name=None, dtype=object, engine="calamine")
    sample = sheets["Texts"]
    for row, text in sample["text"].items():
        for column, answer in answers(text).items():
            sample.loc[row, column] = answer
    with pd.ExcelWriter(path, engine="xlsxwriter") as workbook:
        for name, sheet in sheets.items():
            sheet.to_excel(workbook, sheet_name=name, index=False)


if __name__ == "__main__":
    fill_in(sys.argv[1])
