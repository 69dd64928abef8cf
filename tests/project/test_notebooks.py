import os
import shutil
import subprocess
import sys

import pytest
from jupytext import TextFileContentsManager

from project import notebook_rules as rules
from refresh import NOTEBOOKS, SliderError, refresh

CHAPTERS = sorted({path.stem for path in NOTEBOOKS.glob("[0-9][0-9]_*")})


def test_chapters_are_numbered_from_zero():
    assert CHAPTERS
    assert [int(name[:2]) for name in CHAPTERS] == list(range(len(CHAPTERS)))


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_chapter_keeps_the_rules(chapter):
    faults = [fault for rule in rules.RULES for fault in rule(NOTEBOOKS / f"{chapter}.ipynb")]
    assert not faults, "\n\n".join(faults)


@pytest.mark.parametrize(
    ("rule", "suffix", "old", "new", "message"),
    [
        (rules.pair_agrees, ".py", "value = 21", "value = 22", "differ"),
        (rules.pair_agrees, ".ipynb", "It doubles", "It halves", "differ"),
        (rules.pair_agrees, ".py", ' tags=["exercise"]', "", "differ"),
        (rules.pair_agrees, ".py", "(value + 1))\n", "(value + 1))\n\n# %%\n1\n", "differ"),
        (rules.ran_in_order, ".ipynb", '"execution_count": 2', '"execution_count": null', "counts"),
        (rules.uses_default_kernel, ".ipynb", '"python3"', '"mine"', "kernel"),
        (rules.outputs_are_compared, ".ipynb", '"widget",', "", "escape"),
        (rules.outputs_are_compared, ".ipynb", '"exercise"', '"nbval-skip"', "unknown"),
        (rules.outputs_are_compared, ".ipynb", "# Solution 1.2", "# NBVAL_SKIP", "comment"),
        (rules.outputs_are_clean, ".ipynb", '"stdout"', '"stderr"', "warning"),
        (rules.outputs_are_clean, ".ipynb", "secret 42", "/home/me/x.csv", "path"),
        (rules.exercises_are_complete, ".ipynb", "### Exercise 1.3", "###", "only 2"),
        (rules.exercises_are_complete, ".ipynb", "1.3 (", "1.4 (", "misnumbered"),
        (rules.exercises_are_complete, ".ipynb", ">Hint<", ">Aside<", "no folded hint"),
        (rules.exercises_are_complete, ".ipynb", '"solution"', '"timing"', "no solution"),
        (rules.exercises_are_complete, ".ipynb", '"exercise"', "", "no starter"),
        (rules.solutions_are_folded, ".ipynb", '"solution"', '"timing"', "untagged"),
        (rules.solutions_are_folded, ".ipynb", 'hidden": true', 'hidden": false', "not folded"),
        (rules.solutions_are_folded, ".ipynb", "<summary>Solution", "", "not folded"),
        (rules.links_resolve, ".ipynb", "(01_sample", "(01_simple", "broken link"),
    ],
)
def test_rule_catches_its_fault(sample, rule, suffix, old, new, message):
    assert not list(rule(sample))
    file = sample.with_suffix(suffix)
    file.write_text(file.read_text().replace(old, new))
    assert message in "".join(rule(sample))


def test_refresh_is_repeatable(sample):
    before = sample.read_bytes()
    sample.unlink()
    refresh(sample.with_suffix(".py"))
    assert sample.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("k * value", "k / 0", "ZeroDivisionError"), ("_ = ", "", "shows a function")],
)
def test_a_broken_slider_fails_the_refresh_and_keeps_the_old_file(sample, old, new, message):
    before = sample.read_bytes()
    source = sample.with_suffix(".py")
    source.write_text(source.read_text().replace(old, new))
    with pytest.raises(SliderError, match=message):
        refresh(source)
    assert sample.read_bytes() == before


def test_nbval_fails_a_cell_that_needs_a_solution(sample, root):
    source = sample.with_suffix(".py")
    source.write_text(source.read_text().replace("%%\nvalue + 1", "%%\ndouble(value)"))
    refresh(source)
    shutil.copy(root / "conftest.py", sample.parent)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", sample.name]
    run = subprocess.run(command, cwd=sample.parent, capture_output=True, text=True)
    assert "NotImplementedError" in run.stdout
    assert "1 failed, 5 passed" in run.stdout


@pytest.mark.parametrize("newer", [".py", ".ipynb"])
def test_jupyterlab_opens_a_pair_whichever_file_is_newer(sample, newer):
    # Git sets modification times as it pleases, and Jupytext refuses a pair that it thinks stale.
    for path in [NOTEBOOKS / "jupytext.toml", *NOTEBOOKS.glob("[0-9][0-9]_*")]:
        shutil.copy(path, sample.parent)
    manager = TextFileContentsManager(root_dir=str(sample.parent))
    for path in sample.parent.glob("*.ipynb"):
        later = path.stat().st_mtime + 3600
        os.utime(path.with_suffix(newer), (later, later))
        opened = manager.get(path.name)["content"]
        assert opened.metadata.kernelspec.name == "python3"
        for shown, stored in zip(opened.cells, rules.cells(path), strict=True):
            assert (shown.source, shown.get("outputs")) == (stored.source, stored.get("outputs"))
