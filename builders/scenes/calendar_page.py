"""A month on a wall calendar."""

import calendar

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import Palette
from venire.builders.scenes.details import WEEKDAYS
from venire.builders.scenes.geometry import Box
from venire.specs.scenes import CalendarPage

# The names in `calendar` follow the machine's locale.
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def paint(canvas: Canvas, scene: CalendarPage, palette: Palette) -> None:
    page = Box(60, 48, 452, 476)
    canvas.card(page, palette.paper, 8)
    canvas.rectangle(page.band(0, 88), palette.accent, 8)
    canvas.rectangle(page.band(72, 16), palette.accent)
    for slot in page.inset(20, 0).columns(11):
        x = slot.centre[0]
        canvas.disc((x, page.top + 13), 5, palette.paper)
        canvas.line([(x, page.top - 10), (x, page.top + 12)], "#8b9199", 4)

    inner, date = page.inset(21, 0), scene.date
    title = f"{_MONTHS[date.month - 1]} {date.year}"
    canvas.text(title, inner.band(32, 46), palette.paper, 32, "Serif-Bold")
    first = calendar.SUNDAY if scene.week_starts == "sunday" else calendar.MONDAY
    month = calendar.Calendar(first)
    for weekday, cell in zip(month.iterweekdays(), inner.band(100, 28).columns(7), strict=True):
        canvas.text(WEEKDAYS[weekday], cell, palette.muted, 15)
    weeks = month.monthdayscalendar(date.year, date.month)
    for week, row in zip(weeks, inner.band(132, 234).rows(len(weeks)), strict=True):
        for day, cell in zip(week, row.columns(7), strict=True):
            if day == date.day:
                canvas.disc(cell.centre, 21, palette.accent)
                canvas.text(str(day), cell, palette.paper, 21, "Sans-Bold")
            elif day:
                canvas.text(str(day), cell, palette.ink, 19)

    canvas.rectangle(inner.band(372, 1), palette.rule)
    note = inner.band(382, 34)
    canvas.disc((note.left + 16, note.centre[1]), 7, palette.accent)
    canvas.text(scene.note, note._replace(left=note.left + 34), palette.ink, 21, "Serif", "left")
