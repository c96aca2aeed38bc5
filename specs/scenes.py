"""Scenes: images described as data, which `venire.builders.scenes` renders."""

import datetime as dt
import unicodedata
from itertools import count, islice
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from venire.specs.base import Mistake, Model

PaletteName = Literal["cream", "sky", "mint", "sand", "rose", "slate", "night", "forest", "plum"]
Backdrop = Literal["plain", "table", "diagonal", "disc", "stripes", "tiles"]
Currency = Literal["$", "¥", "€", "£", ""]


def one_line(text: str) -> str:
    line = " ".join(unicodedata.normalize("NFC", text).split())
    if not line:
        raise Mistake("This text is blank.", "Write at least one visible character.")
    return line


def _whole_cents(amount: float) -> float:
    if round(amount, 2) != amount:
        raise Mistake(f"{amount} has more than two decimals.", f"Write {amount:.2f}.")
    return amount


Line = Annotated[str, StringConstraints(min_length=1, max_length=24), AfterValidator(one_line)]
Code = Annotated[str, StringConstraints(min_length=1, max_length=10), AfterValidator(one_line)]
Seat = Annotated[str, StringConstraints(min_length=1, max_length=5), AfterValidator(one_line)]
Money = Annotated[float, Field(ge=0.01, lt=100_000), AfterValidator(_whole_cents)]
Floor = Annotated[int, Field(ge=1, le=99)]


class Setting(Model):
    """What every scene has: its colours, and the surface behind it."""

    palette: PaletteName = Field("cream", description="The colours of everything but the cue.")
    backdrop: Backdrop = Field("plain", description="The pattern behind the object.")


class PriceChart(Setting):
    """A share's price in a trading app."""

    kind: Literal["price-chart"] = "price-chart"
    title: Line = Field(description="The company or fund.")
    prices: tuple[Money, ...] = Field(
        min_length=2, max_length=40, description="Closing prices, oldest first."
    )
    rise: Literal["green", "red"] = Field(
        "green", description="The colour of a rise. A fall takes the other, and no change is grey."
    )
    style: Literal["line", "area", "candles"] = Field("area", description="How prices are drawn.")


class LiftPanel(Setting):
    """A lift's buttons, numbered upwards."""

    kind: Literal["lift-panel"] = "lift-panel"
    buttons: int = Field(15, ge=4, le=24, description="How many floor buttons there are.")
    lowest: int = Field(1, ge=1, le=60, description="The floor at which numbering starts.")
    without: tuple[Floor, ...] = Field(
        (), max_length=12, description="Floor numbers that the numbering skips."
    )
    lit: Floor | None = Field(None, description="The floor that is lit and shown on the display.")
    columns: int = Field(3, ge=2, le=6, description="Buttons in a row; there are at most 8 rows.")
    style: Literal["round", "square"] = Field("round", description="The buttons' shape.")

    @property
    def floors(self) -> list[int]:
        """The number on each button, from the bottom."""
        numbers = (floor for floor in count(self.lowest) if floor not in self.without)
        return list(islice(numbers, self.buttons))

    @model_validator(mode="after")
    def _check_buttons(self) -> Self:
        if self.buttons > 8 * self.columns:
            raise Mistake(
                f"{self.buttons} buttons in {self.columns} columns need more than 8 rows.",
                "Use more columns or fewer buttons.",
                "columns",
            )
        if self.lit is not None and self.lit not in self.floors:
            raise Mistake(
                f"Floor {self.lit} is lit, but has no button.",
                f"Use one of: {', '.join(map(str, self.floors))}.",
                "lit",
            )
        return self


class PriceTag(Setting):
    """A price in a shop."""

    kind: Literal["price-tag"] = "price-tag"
    product: Line = Field(description="What is for sale.")
    price: Money = Field(description="The price. A whole number is shown without decimals.")
    currency: Currency = Field("$", description="The sign before the price.")
    note: Line | None = Field(None, description="A line of small print.")
    style: Literal["swing", "shelf", "burst"] = Field(
        "swing", description="A tag on a string, a label on a shelf, or a sticker."
    )


class GiftEnvelope(Setting):
    """An envelope with a gift of money."""

    kind: Literal["gift-envelope"] = "gift-envelope"
    message: Line = Field(description="The words on the envelope.")
    amount: int = Field(ge=1, le=99_999, description="The sum on the note inside.")
    currency: Currency = Field("$", description="The sign before the amount.")
    colour: Literal["red", "white", "gold", "blue", "black"] = Field(
        "white", description="The envelope's colour."
    )
    style: Literal["upright", "wide"] = Field("wide", description="The envelope's shape.")


class Ticket(Setting):
    """A ticket for an event or a journey."""

    kind: Literal["ticket"] = "ticket"
    event: Line = Field(description="What the ticket is for.")
    date: dt.date = Field(description="The day, such as 2027-03-04.")
    order: Literal["mdy", "ymd", "dmy"] = Field(
        "mdy", description="The order in which month, day and year are printed."
    )
    hour: int = Field(19, ge=0, le=23, description="The hour at which it starts.")
    minute: int = Field(30, ge=0, le=59, description="The minute at which it starts.")
    clock: Literal[12, 24] = Field(24, description="The clock on which the time is printed.")
    seat: Seat = Field("12A", description="The seat.")
    style: Literal["stub", "pass"] = Field("stub", description="A paper ticket, or a tall pass.")


class NumberPlate(Setting):
    """A vehicle's number plate."""

    kind: Literal["number-plate"] = "number-plate"
    number: Code = Field(description="The registration. Quote one that has only digits.")
    colour: Literal["white", "blue", "yellow", "green"] = Field(
        "white", description="The plate's colour."
    )
    style: Literal["car", "close"] = Field("car", description="On a car, or seen close up.")


class Forecast(Setting):
    """Temperatures, shown in either unit."""

    kind: Literal["forecast"] = "forecast"
    place: Line = Field(description="Where the temperatures are.")
    celsius: tuple[Annotated[float, Field(ge=-30, le=50)], ...] = Field(
        min_length=1, max_length=5, description="Temperatures in Celsius by day, from a Monday."
    )
    unit: Literal["C", "F"] = Field("C", description="The unit in which they are shown.")
    sky: Literal["sun", "cloud", "rain"] = Field("sun", description="The weather symbol.")


class CalendarPage(Setting):
    """A month on a wall calendar, with one day marked."""

    kind: Literal["calendar"] = "calendar"
    date: dt.date = Field(description="The marked day, such as 2027-08-13.")
    note: Line = Field(description="What happens on that day.")
    week_starts: Literal["sunday", "monday"] = Field("sunday", description="The first column.")


Scene = Annotated[
    PriceChart
    | LiftPanel
    | PriceTag
    | GiftEnvelope
    | Ticket
    | NumberPlate
    | Forecast
    | CalendarPage,
    Field(discriminator="kind"),
]
