import importlib
import re
import shutil
import subprocess

import pytest

from project import notebook_rules as rules

MODULES = ["", ".baselines", ".datasets", ".evaluation", ".plotting"]


@pytest.fixture(scope="module")
def book(project, make):
    run = subprocess.run([*make, "book"], cwd=project, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return project / "build" / "book"


@pytest.mark.parametrize("module", [f"fsasl_lib{name}" for name in MODULES])
def test_reference_has_every_public_name(book, module):
    anchors = re.findall(r'id="([\w.]+)"', (book / "docs/api.html").read_text(encoding="utf-8"))
    names = [name for name in importlib.import_module(module).__all__ if name != "__version__"]
    assert names
    assert [name for name in names if f"{module}.{name}" not in anchors] == []


def test_reference_keeps_the_underscore_of_fitted_attributes(book):
    text = (book / "docs/api.html").read_text(encoding="utf-8")
    assert "<strong>scores_</strong>" in text and "<strong>mean_, scale_</strong>" in text


def test_pages_load_nothing_remote(book):
    remote = re.compile(r'(?:\bsrc|<link[^>]*\bhref)="(?:https?:)?//[^"]*')
    pages = [path for path in book.rglob("*.html") if "_static" not in path.parts]
    assert pages
    assert [url for path in pages for url in remote.findall(path.read_text("utf-8"))] == []


def test_chapters_render_offline_with_solutions_folded(book, project, page):
    page.context.set_offline(True)
    notebooks = sorted(project.glob("notebooks/*.ipynb"))
    assert notebooks
    for notebook in notebooks:
        page.goto((book / "notebooks" / f"{notebook.stem}.html").as_uri())
        if formulas := page.locator(".math").count():
            page.wait_for_function("window.MathJax.startup?.promise")
            page.evaluate("MathJax.startup.promise.then(() => null)")
            assert page.locator(".math mjx-container").count() == formulas, notebook.name
        # MathJax shows a formula that it cannot parse as an error, and an unknown command in red.
        faulty = page.locator("mjx-merror, mjx-mtext[style*='red']")
        assert faulty.all_text_contents() == [], notebook.name
        solutions = [c for c in rules.cells(notebook, "code") if "solution" in rules.tags(c)]
        assert page.locator(".tag_solution").count() == len(solutions)
        assert page.locator("article details[open]").count() == 0
        assert page.locator(".tag_solution :is(.cell_input, .cell_output):visible").count() == 0


def test_a_broken_link_fails_the_build(root, make, tmp_path):
    (tmp_path / "docs").mkdir()
    for name in ["Makefile", "docs/conf.py", "docs/book.css"]:
        shutil.copy(root / name, tmp_path / name)
    (tmp_path / "docs/index.md").write_text("# Book\n\nSee [this](nowhere.md).\n")
    run = subprocess.run([*make, "book"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode != 0
    assert "nowhere.md" in run.stderr
