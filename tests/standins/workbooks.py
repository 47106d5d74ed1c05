"""Workbooks from a writer that shares no code with the reader."""

import datetime as dt
import io

import xlsxwriter


def workbook(*sheets, hidden=()):
    """Write lists of rows. A tuple is a formula and its saved value, or a number and its format."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for index, rows in enumerate(sheets):
            sheet = book.add_worksheet()
            if index in hidden:
                sheet.hide()
            for y, row in enumerate(rows):
                for x, cell in enumerate(row):
                    match cell:
                        case (str(formula), value):
                            sheet.write_formula(y, x, formula, None, value)
                        case (number, layout):
                            sheet.write(y, x, number, book.add_format({"num_format": layout}))
                        case dt.date():
                            sheet.write(y, x, cell, book.add_format({"num_format": "d.m.yyyy"}))
                        case _:
                            sheet.write(y, x, cell)
    return file.getvalue()
