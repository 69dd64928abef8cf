"""The rules that every chapter keeps. Each takes an .ipynb path and yields what breaks it."""

import re
from itertools import zip_longest
from urllib.parse import unquote

import nbformat

from refresh import METADATA, read_source

ESCAPING_TAGS = {"timing", "widget"}
HIDDEN = {"outputs_hidden": True, "source_hidden": True}
KNOWN_TAGS = ESCAPING_TAGS | {"nbval-ignore-output", "exercise", "solution", "hide-input"}
LOCAL_PATH = re.compile(r"/(home|Users|tmp|root|var|work)/|[A-Z]:\\\\|site-packages|ipykernel_\d")


def cells(path, kind=None):
    return [c for c in nbformat.read(path, as_version=4).cells if kind in (None, c.cell_type)]


def tags(cell):
    return set(cell.metadata.get("tags", []))


def folded(text, summary):
    return re.search(rf"<details>\s*<summary>{summary}.*?</details>", text, re.DOTALL)


def pair_agrees(path):
    def content(some_cells):
        return [(c.cell_type, c.source, tags(c), c.metadata.get("jupyter")) for c in some_cells]

    source = path.with_suffix(".py")
    if not (path.exists() and source.exists()):
        yield "one file of the pair is missing"
        return
    for ours, theirs in zip_longest(content(read_source(source).cells), content(cells(path))):
        if ours != theirs:
            yield f"the .py and the .ipynb differ; run tools/refresh.py\n{ours}\n{theirs}"
            return


def ran_in_order(path):
    counts = [cell.execution_count for cell in cells(path, "code")]
    if counts != list(range(1, len(counts) + 1)):
        yield f"execution counts are {counts}"


def uses_default_kernel(path):
    metadata = nbformat.read(path, as_version=4).metadata
    if metadata.get("kernelspec") != METADATA["kernelspec"]:
        yield f"the kernel is {metadata.get('kernelspec')}"


def outputs_are_compared(path):
    for cell in cells(path):
        if unknown := tags(cell) - KNOWN_TAGS:
            yield f"unknown tags {unknown}"
        if ("nbval-ignore-output" in tags(cell)) != bool(tags(cell) & ESCAPING_TAGS):
            yield f"timing and widget cells, and no others, escape comparison:\n{cell.source}"
        if re.search(r"#\s*(NBVAL|PYTEST_VALIDATE)_", cell.source):
            yield f"a comment switches nbval off:\n{cell.source}"


def outputs_are_clean(path):
    for cell in cells(path, "code"):
        for output in cell.outputs:
            if output.output_type == "error" or output.get("name") == "stderr":
                yield f"an error or warning is stored by:\n{cell.source}"
            text = output.get("text", "") + output.get("data", {}).get("text/plain", "")
            if LOCAL_PATH.search(text):
                yield f"a local path is stored: {text}"


def exercises_are_complete(path):
    chapter = int(path.name[:2])
    exercises = []
    for cell in cells(path):
        if cell.cell_type == "markdown" and "solution" not in tags(cell):
            # A cell may hold the section's heading and its first exercise together.
            opening, *statements = re.split(r"^### Exercise ", cell.source, flags=re.MULTILINE)
            if exercises:
                exercises[-1]["text"] += opening
            exercises += [{"text": statement, "tags": set()} for statement in statements]
        if exercises:
            exercises[-1]["tags"] |= tags(cell)
    if chapter > 0 and len(exercises) < 3:
        yield f"only {len(exercises)} exercises"
    for number, exercise in enumerate(exercises, start=1):
        name = f"{chapter}.{number}"
        grade = re.match(rf"{name} \((pencil|code|investigation)\)", exercise["text"])
        if not grade:
            yield f"exercise {name} is misnumbered or has no grade"
        elif grade[1] == "code" and "exercise" not in exercise["tags"]:
            yield f"exercise {name} has no starter cell"
        if not folded(exercise["text"], "Hint"):
            yield f"exercise {name} has no folded hint"
        if "solution" not in exercise["tags"]:
            yield f"exercise {name} has no solution"


def solutions_are_folded(path):
    for cell in cells(path):
        if "solution" not in tags(cell):
            if re.search(r"<summary>Solution|check\w*\(\w+, strict=True", cell.source):
                yield f"an untagged solution would reach the student copy:\n{cell.source}"
        elif cell.cell_type == "markdown":
            if not ((match := folded(cell.source, "Solution")) and match[0] == cell.source.strip()):
                yield f"a solution is not folded:\n{cell.source}"
        elif "hide-input" not in tags(cell) or cell.metadata.get("jupyter") != HIDDEN:
            yield f"a solution is not folded:\n{cell.source}"


def links_resolve(path):
    for cell in cells(path, "markdown"):
        prose = re.sub(r"(\$\$|\$|```|`).*?\1", "", cell.source, flags=re.DOTALL)
        for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", prose):
            if not (path.parent / unquote(target)).exists():
                yield f"broken link to {target}"


RULES = [
    pair_agrees,
    ran_in_order,
    uses_default_kernel,
    outputs_are_compared,
    outputs_are_clean,
    exercises_are_complete,
    solutions_are_folded,
    links_resolve,
]
