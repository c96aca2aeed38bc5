"""Places in the checkout."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"
EXPORTS = ROOT / "tests" / "fixtures" / "label-studio-exports"
FIELD_FILES = ROOT / "tests" / "fixtures" / "field-files"
