"""Each extra works alone. All other tests have every extra, where one supplies what another lacks.

Each case runs one of those tests again, with only the packages that its extra installs.
"""

import subprocess

import pytest

from tests.support.environments import python_with_only
from tests.support.paths import ROOT

pytestmark = pytest.mark.slow

# By extra: a file, and words that select tests in it. The tests of `label-studio`, `ray` and
# `train` are too slow to run twice, and `torchvision` is not installed.
USES = {
    "anthropic": ("providers/chat/test_chat.py", "test_contract and anthropic"),
    "diffusion": ("providers/diffusion/test_whole_build.py", "klein-edit"),
    "gemini": ("providers/chat/test_chat.py", "test_contract and gemini"),
    "heic": ("readers/test_field_files.py", "heic_photographs"),
    "inspect": ("readers/test_flags.py", "a_log_that_inspect_wrote"),
    "judges": ("judges/test_real_model.py", "siglip_scores or constrained_answer"),
    "ocr": ("builders/probes/test_charts.py", "a_dataset_gives"),
    "openai": ("providers/chat/test_chat.py", "test_contract and openai"),
    "web": ("annotation/web/test_members.py", "what_is_pulled"),
}


@pytest.mark.parametrize("extra", USES)
def test_an_extra_installs_all_that_it_needs(tmp_path, extra):
    python = python_with_only(tmp_path / "venv", f"venire[{extra}]", "pytest")
    file, words = USES[extra]
    command = [python, "-m", "pytest", "-q", f"--basetemp={tmp_path}/run", f"tests/{file}"]
    run = subprocess.run([*command, "-k", words], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "skipped" not in run.stdout
