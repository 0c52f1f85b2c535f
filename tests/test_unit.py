"""The cmocka programs in tests/unit, and the project's own checks."""

import subprocess

import pytest
from support import BUILD, ROOT


@pytest.mark.parametrize("name", sorted(p.stem for p in (ROOT / "tests/unit").glob("test_*.c")))
def test_program(name):
    done = subprocess.run([BUILD / "tests" / name], capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASSED" in done.stderr


@pytest.mark.parametrize(
    "path, text, complaint",
    [
        ("schema/a.c", '#include "store/store.h"', "schema may not include store"),
        ("query/a.c", "#include <sqlite3.h>", "only store may include sqlite3.h"),
        ("report/a.c", '    fputs("x", stderr);', "only cli may print or exit"),
        ("extra/a.c", "int a;", "not in a known layer"),
    ],
)
def test_layer_check_catches(tmp_path, path, text, complaint):
    (tmp_path / path).parent.mkdir()
    (tmp_path / path).write_text(text + "\n")
    script = ROOT / "scripts/check-layers.sh"
    done = subprocess.run([script, tmp_path], capture_output=True, text=True)
    assert done.returncode != 0 and complaint in done.stdout
