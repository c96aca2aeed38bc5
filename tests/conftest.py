import os
from pathlib import Path

import pytest

# Set before any library reads them: tests reach nothing but loopback.
os.environ.update(
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_HUB_DISABLE_IMPLICIT_TOKEN="1",
    HF_DATASETS_DISABLE_PROGRESS_BARS="1",
    NO_GCE_CHECK="true",
    AWS_EC2_METADATA_DISABLED="true",
    DO_NOT_TRACK="1",
)

PUBLIC_DATA = Path(os.environ.get("VENIRE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def public_data():
    """Gives a folder of public data by name. Their licences keep them out of the repository."""

    def folder(name):
        if not (PUBLIC_DATA / name).is_dir():
            pytest.skip(f"the public data set '{name}' is absent: see docs/development.md")
        return PUBLIC_DATA / name

    return folder
