"""Draw the README's picture. In notebooks/, run ``python -m experiments.readme_picture``."""

from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

from course import digits, figures00, planted
from fsasl_lib import FSASL, probabilistic_neighbors

PICTURE = Path(__file__).resolve().parents[2] / "docs" / "images" / "overview.png"


def main() -> None:
    """Draw the chosen pixels beside the planted set's graph, before and after FSASL."""
    figure = plt.figure(figsize=(11, 3.1), layout="constrained")
    grid = figure.add_gridspec(1, 2, wspace=0.04)
    left, right = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])

    mfea = digits()
    figures00.pixels_on_digits(mfea, FSASL(50, n_clusters=10).fit(mfea.X).get_support(), left)
    left.suptitle("Handwritten digits: 50 of 240 pixels, chosen without labels", fontsize=11)

    data = planted()
    before = probabilistic_neighbors(data.X).P
    after = FSASL(10, n_clusters=3).fit(data.X).neighbors_
    figures00.graphs(data, {"Neighbours on all features": before, "Learnt by FSASL": after}, right)
    right.suptitle("Three clusters hidden among 300 columns of noise", fontsize=11)

    PICTURE.parent.mkdir(exist_ok=True)
    figure.savefig(PICTURE, dpi=100)
    Image.open(PICTURE).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(PICTURE)


if __name__ == "__main__":
    main()
