import re
from pathlib import Path

import mercer

CHECKOUT = Path(__file__).parents[2]


def test_the_blocks_of_the_manual_run_in_order(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    monkeypatch.chdir(tmp_path)
    page, names = (CHECKOUT / "docs/python.md").read_text(encoding="utf-8"), {}
    for block in re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        exec(block, names)
    assert names["filled"]["purity"].notna().all()
    assert (names["low"] < names["high"]).all()
    assert mercer.Model.load("plant.mercer").targets == ["purity"]
