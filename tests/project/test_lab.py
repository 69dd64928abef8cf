"""`make lab`, as a reader meets it in a browser."""

import json
import os
import re
import signal
import subprocess
import time

import pytest

from project import notebook_rules as rules

# Without the last three, JupyterLab would ask the internet for news and extensions.
FLAGS = [
    "--no-browser",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},  # draw the cells off screen too
}
CODE_CELLS = "jupyterapp.shell.currentWidget.model.toJSON().cells.filter(c => c.outputs)"
FAILED = "cells.flatMap(c => c.outputs).find(output => output.output_type == 'error')"


@pytest.fixture
def lab(page, project, make, tmp_path):
    """Start `make lab` with settings of its own, and give the address that it would open."""
    for name, values in SETTINGS.items():
        path = tmp_path / f"config/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values))
    folders = {f"JUPYTER_{x.upper()}_DIR": str(tmp_path / x) for x in ["config", "data", "runtime"]}
    log = tmp_path / "lab.log"
    with log.open("w") as stream:
        server = subprocess.Popen(
            [*make, "lab", f"LAB_FLAGS={' '.join(FLAGS)}"],
            cwd=project,
            env=os.environ | folders,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 120
        while not (
            address := re.search(r"http://127\.0\.0\.1:[1-9]\S+token=\w+\s", log.read_text())
        ):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield address[0].strip()
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGTERM)
        server.wait(timeout=60)


def opened(page, notebook):
    """Wait until the notebook is in front and its kernel is ready, and return its panel."""
    page.wait_for_function(
        """name => {
            const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
            return session?.path.endsWith(name) && session.kernelDisplayStatus == 'idle';
        }""",
        arg=notebook.name,
    )
    return page.locator(f"[id='{page.evaluate('jupyterapp.shell.currentWidget.id')}']")


def run_all(page):
    # The stored counts run 1..n already, so only cleared ones show that a new run has finished.
    for menu, command, done in [
        ("Edit", "editmenu:clear-all", "cells.every(c => c.execution_count === null)"),
        ("Run", "runmenu:run-all", f"cells.every(c => c.execution_count) || {FAILED}"),
    ]:
        page.get_by_role("menuitem", name=menu, exact=True).click()
        page.locator(f".lm-Menu-item[data-command='{command}']").click()
        page.wait_for_function(f"(cells => {done})({CODE_CELLS})", polling=500)
    assert not page.evaluate(f"(cells => {FAILED})({CODE_CELLS})")


def test_reader_runs_notebooks_and_moves_a_slider(page, lab, project):
    (first,) = project.glob("notebooks/00_*.ipynb")
    page.goto(lab)
    panel = opened(page, first)
    run_all(page)
    panel.locator(".jp-OutputArea img").first.wait_for()

    (chapter,) = project.glob("notebooks/02_*.ipynb")
    panel.locator(f"a[href*='{chapter.name}']").first.click()
    panel = opened(page, chapter)
    solutions = [cell for cell in rules.cells(chapter) if "solution" in rules.tags(cell)]
    prose = panel.locator("details:not([open]) > summary", has_text="Solution")
    code = panel.locator(".jp-CodeCell .jp-InputPlaceholder")
    prose.or_(code).nth(len(solutions) - 1).wait_for()
    assert panel.locator("details[open]").count() == 0
    assert panel.locator(".jp-OutputPlaceholder").count() == code.count()

    run_all(page)
    slider = panel.locator(".widget-interact").first
    figure = slider.locator("img")
    before = figure.first.get_attribute("src")
    handle = slider.locator(".noUi-handle").first
    at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
    handle.press("Home" if at_end else "End")
    page.wait_for_function(
        "([box, before]) => ![undefined, before].includes(box.querySelector('img')?.src)",
        arg=[slider.element_handle(), before],
    )
