import platformdirs
import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix

from venire._util.cache import cache_folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("VENIRE_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def test_on_linux_the_variables_move_the_usual_folder(home, monkeypatch):
    monkeypatch.setattr(platformdirs, "PlatformDirs", Unix)
    assert cache_folder() == home / ".cache" / "venire"
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "caches"))
    assert cache_folder() == home / "caches" / "venire"
    monkeypatch.setenv("VENIRE_CACHE", "~/mine")
    assert cache_folder() == home / "mine"


def test_on_a_mac_the_folder_of_an_earlier_version_stays_in_use(home, monkeypatch):
    monkeypatch.setattr(platformdirs, "PlatformDirs", MacOS)
    assert cache_folder() == home / "Library" / "Caches" / "venire"
    (earlier := home / ".cache" / "venire").mkdir(parents=True)
    assert cache_folder() == earlier
