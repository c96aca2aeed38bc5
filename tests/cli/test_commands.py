import re
import subprocess
import sys
from importlib.metadata import version

import typer

from tests.support.cli import run_cli
from tests.support.images import make_image
from venire.cli import app


def test_help_loads_no_heavy_library():
    code = "import sys, venire.cli; print(*{m.split('.')[0] for m in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"pandas", "numpy", "pydantic", "PIL", "torch"} & set(loaded.stdout.split())


def test_an_error_is_a_few_lines_and_with_json_one_object(study):
    study.edit(colour="blue")
    result = run_cli("plan", study.folder, "--json")
    assert result.code == 2
    assert result.json["error"]["what"] == "Unknown key 'colour'."
    assert [line.split(":")[0].strip() for line in result.err.splitlines()] == [
        "error",
        "where",
        "fix",
    ]


def test_exit_codes_follow_the_gates(study):
    study.build()
    assert [run_cli(command, study.folder).code for command in ("validate", "release")] == [1, 1]
    assert run_cli("annotate", "simulate", study.folder).code == 0
    assert [run_cli(command, study.folder).code for command in ("validate", "release")] == [0, 0]


def test_ctrl_c_and_a_full_disk_have_their_exit_codes(study, monkeypatch):
    for error, code in ((KeyboardInterrupt(), 130), (OSError(28, "No space left"), 3)):

        def fail(descriptor, error=error):
            raise error

        monkeypatch.setattr("os.fsync", fail)
        assert run_cli("build", study.folder).code == code
    monkeypatch.undo()
    assert study.build().items == 24


def test_init_overwrites_nothing(tmp_path):
    assert run_cli("init", "own-images", tmp_path).code == 0
    (tmp_path / "venire.yaml").write_text("mine")
    assert run_cli("init", "own-images", tmp_path).code == 2
    assert (tmp_path / "venire.yaml").read_text() == "mine"
    assert "'rehearsal'" in run_cli("init", "rehersal", tmp_path).err


def test_match_follows_its_contract(tmp_path):
    first, second = (make_image("x", variant, size=192) for variant in ("us", "cn"))
    for name, image in {"a": first, "b": second, "c": first.crop((0, 0, 96, 96))}.items():
        image.resize(first.size).save(tmp_path / f"{name}.png")
    good, bad = (
        run_cli("match", tmp_path / "a.png", tmp_path / f"{n}.png", "--json") for n in "bc"
    )
    assert [good.json[check]["pass"] for check in ("layout", "lighting", "distinct")] == [True] * 3
    assert bad.json["layout"]["score"] < good.json["layout"]["score"]
    assert (good.code, bad.code, bad.json["layout"]["pass"]) == (0, 1, False)
    assert "none.png" in run_cli("match", tmp_path / "a.png", tmp_path / "none.png").err


def test_the_help_cuts_no_line_short_and_the_version_is_told():
    assert [line for line in run_cli("--help").out.splitlines()[1:] if line.endswith("...")] == []
    assert run_cli("--version").out == f"venire {version('venire')}\n"


def test_the_help_lists_every_command_once():
    lines = run_cli("--help").out.partition("Check raters")[2].splitlines()
    listed = [line.split()[0] for line in lines if re.match("  [a-z]", line)]
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)
