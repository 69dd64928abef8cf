"""Make one nbval run of a chapter also a run of its student copy."""


def pytest_collection_modifyitems(items):
    """Hold each notebook's solution cells back until its other cells have run.

    Those cells then run exactly as in the student copy, and must still give the stored outputs.
    """
    files = {path: place for place, path in enumerate(dict.fromkeys(item.path for item in items))}
    items.sort(key=lambda item: (files[item.path], _is_solution(item)))


def _is_solution(item):
    return item.path.suffix == ".ipynb" and "solution" in item.cell.metadata.get("tags", [])
