"""The tutorial's commands, run as they are written."""

import os
import re
import subprocess
import sys

import pandas as pd
from support.programs import BINARIES, ROOT


def test_the_tutorial_runs_to_its_end(tmp_path):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.S)
    script = "".join(code if kind == "sh" else f"{sys.executable} <<'END'\n{code}END\n" for kind, code in blocks)
    (tmp_path / "test-data").symlink_to(ROOT / "test-data")
    environment = os.environ | {"PATH": f"{BINARIES}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, check=True)
    assert pd.read_parquet(tmp_path / "tutorial" / "placed" / "domains.parquet").domain.nunique() == 5
