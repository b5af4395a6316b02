"""Previews of the default strike against photographs, and the tracer against a picture whose figures are known."""

from pathlib import Path

import numpy as np
import pytest
import sorting
from figures import figures
from measure import read_table
from PIL import Image, ImageDraw
from programs import Fulmen
from tracing import load, trace

HERE = Path(__file__).parent
HERO = HERE.parents[1] / "scenes/hero.toml"
# No number was fitted to these seeds.
SEEDS = range(1, 25)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def measured(path: Path) -> dict[str, float]:
    picture = load(path)
    return figures(picture, trace(picture))


def test_each_median_of_the_previews_lies_between_the_quartiles_of_photographs(fulmen: Fulmen, tmp_path: Path) -> None:
    rows = []
    for seed in SEEDS:
        fulmen.run("preview", HERO, f"--seed={seed}", "--size=1200x1200", "-o", "bolt.png", cwd=tmp_path)
        rows.append(measured(tmp_path / "bolt.png"))
    medians = np.nanmedian([list(row.values()) for row in rows], axis=0)
    lower, upper = np.nanpercentile(read_table(HERE / "fitted-figures.tsv"), [25, 75], axis=0)
    is_within = (lower <= medians) & (medians <= upper)
    assert is_within.all(), [(name, medians[index]) for index, name in enumerate(rows[0]) if not is_within[index]]


def test_the_tracer_measures_a_drawn_fork(tmp_path: Path) -> None:
    # The gap is 800 pixels. The trunk turns by 28 degrees halfway down, and a branch of 0.4 gaps leaves on the outside.
    # It is drawn four times as large and then reduced, so that the lines have even widths.
    picture = Image.new("L", (4000, 4000))
    draw = ImageDraw.Draw(picture)
    draw.line([(2000, 400), (2400, 2000), (2000, 3600)], fill=255, width=28)
    draw.line([(2400, 2000), (3424, 2768)], fill=120, width=8)
    picture.reduce(4).save(tmp_path / "fork.png")
    found = measured(tmp_path / "fork.png")
    assert found["tips"] == 1
    assert found["branch length, in gaps"] == pytest.approx(0.4, abs=0.06)
    assert found["trunk length, in gaps"] == pytest.approx(1.03, abs=0.02)
    assert found["fork depth"] == pytest.approx(0.5, abs=0.03)
    assert found["recoil at forks"] == pytest.approx(28, abs=6)
    assert found["taper"] == pytest.approx(0, abs=0.15)


def test_the_classifier_sorts_unlike_sets_and_not_like_ones() -> None:
    table = np.random.default_rng(1).normal(size=(400, 5))
    assert sorting.accuracy(table, 200) == pytest.approx(0.5, abs=0.07)
    table[:200, 0] += 5
    assert sorting.accuracy(table, 200) > 0.95
