"""What the random charts and tables are about."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    title: str
    unit: str
    labels: tuple[str, ...]


def _topics(*rows: tuple[str, str, str]) -> tuple[Topic, ...]:
    return tuple(Topic(title, unit, tuple(labels.split())) for title, unit, labels in rows)


_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_DAYS = "Mon Tue Wed Thu Fri Sat Sun"
_YEARS = " ".join(map(str, range(2012, 2026)))

CATEGORIES = _topics(
    ("Fruit sold at the market", "crates", "Apples Pears Plums Limes Figs Melons Grapes Kiwis"),
    ("Library loans by genre", "books", "Crime Poetry Travel History Comics Drama Science"),
    ("Club membership", "members", "Chess Tennis Choir Rowing Drama Judo Hiking Yoga"),
    ("Orders by region", "orders", "North South East West Central Coast Islands"),
    ("Birds seen in the park", "birds", "Robins Wrens Crows Gulls Doves Finches Ducks"),
    ("Drinks served", "cups", "Latte Mocha Cocoa Tea Juice Chai Cider"),
    ("Trees planted", "trees", "Oak Birch Pine Maple Elm Willow Beech Ash"),
    ("Waste collected", "tonnes", "Paper Glass Metal Plastic Wood Food Textile"),
    ("Support requests by team", "requests", "Billing Sales Mobile Web Legal Design Data"),
)
PERIODS = _topics(
    ("Monthly rainfall", "mm", _MONTHS),
    ("Bicycles hired", "bicycles", _DAYS),
    ("Museum visitors", "visitors", _DAYS),
    ("New homes built", "homes", _YEARS),
    ("Electricity used", "kWh", _MONTHS),
    ("Parcels delivered", "parcels", _DAYS),
    ("Honey harvested", "kg", _YEARS),
    ("Courses booked", "bookings", _MONTHS),
)
SHARES = _topics(
    ("Household spending", "%", "Rent Food Travel Energy Leisure Clothes"),
    ("How staff get to work", "%", "Bus Train Car Bicycle Walking Tram"),
    ("Sources of electricity", "%", "Wind Solar Gas Hydro Nuclear Coal"),
    ("Tickets sold by venue", "%", "Theatre Cinema Football Opera Museum Zoo"),
    ("Use of farmland", "%", "Wheat Barley Pasture Maize Orchard Beans"),
    ("Visits to the website", "%", "Search Email Social Direct Adverts Partners"),
)
COLUMNS = (
    ("Spring", "Summer", "Autumn"),
    ("Week 1", "Week 2", "Week 3"),
    ("2022", "2023", "2024"),
    ("May", "June", "July"),
)

_COUNTED = {topic.unit for topic in (*CATEGORIES, *PERIODS)} - {"tonnes", "mm", "kWh", "kg"}


def caption(unit: str) -> str:
    return f"Number of {unit}" if unit in _COUNTED else f"in {unit}"
