"""Measures bolts in photographs and in renders, and scores how well two sets can be told apart.

    measure.py PICTURE...            renders of one upright bolt on a dark sky
    measure.py --marks LIST FOLDER   the photographs of a list, which are in a folder
    measure.py --test A.tsv B.tsv    two sets that were saved with --table

It needs scikit-image. docs/growth.md says where the photographs are, and what the figures mean.
"""

import argparse
import csv
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import sorting
from figures import GROUPS, figures
from lines import Floats
from PIL import Image
from tracing import Marks, Picture, Tracing, load, mask_of, trace

# The sheet of overlays has this many columns, of square cells with this many pixels a side.
_SHEET_COLUMNS = 6
_CELL = 340
# The picture under an overlay is dimmed to this share.
_OVERLAY_DIMMING = 0.6


def read_table(path: Path) -> Floats:
    return np.loadtxt(path, delimiter="\t", skiprows=1, ndmin=2)


def _listed_pictures(marks_path: Path, folder: Path) -> Iterator[Picture]:
    for row in csv.DictReader(marks_path.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        ends = np.array(row["ends"].split(), float).reshape(2, 2)
        crop = np.array(row["crop"].split(), float).reshape(2, 2)
        yield load(folder / row["file"], Marks(ends, crop))


def _overlay(picture: Picture, tracing: Tracing) -> Image.Image:
    """A small copy of a picture, with the trunk in red and the branches in green."""
    colours = np.repeat(picture.grey[..., None] * _OVERLAY_DIMMING, 3, 2)
    colours[tracing.branches] = (0, 1, 0)
    colours[mask_of(tracing.trunk, picture.grey.shape)] = (1, 0, 0)
    image = Image.fromarray((colours * 255).astype("u1"))
    image.thumbnail((_CELL, _CELL))
    return image


def _save_sheet(overlays: list[Image.Image], path: Path) -> None:
    row_count = (len(overlays) - 1) // _SHEET_COLUMNS + 1
    sheet = Image.new("RGB", (_SHEET_COLUMNS * _CELL, row_count * _CELL))
    for index, overlay in enumerate(overlays):
        row, column = divmod(index, _SHEET_COLUMNS)
        sheet.paste(overlay, (column * _CELL, row * _CELL))
    sheet.save(path)


def _print_scores(first_path: Path, second_path: Path) -> None:
    first = read_table(first_path)
    second = read_table(second_path)
    both = np.r_[first, second]
    random = np.random.default_rng(0)
    print(
        f"{len(first)} bolts against {len(second)}, sorted rightly. Shuffled labels pass `chance` one time in twenty."
    )
    print(f"{'':12}{'levels':>8}{'spread':>8}{'chance':>8}")
    for name, columns in GROUPS.items():
        table = sorting.with_spread(both[:, columns])
        by_levels = sorting.accuracy(both[:, columns], len(first))
        by_spread = sorting.accuracy(table, len(first))
        print(f"{name:12}{by_levels:8.0%}{by_spread:8.0%}{sorting.chance(table, len(first), random):8.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--marks", type=Path, help="a list with the columns `file`, `ends` and `crop`")
    parser.add_argument("--overlay", type=Path, help="saves a picture of what was traced")
    parser.add_argument("--table", type=Path, help="saves each bolt's figures")
    parser.add_argument("--test", action="store_true", help="scores two saved tables")
    args = parser.parse_args()
    # NumPy warns of each figure that a bare bolt lacks.
    warnings.simplefilter("ignore", RuntimeWarning)
    if args.test:
        if len(args.paths) != 2:
            parser.error("--test takes two tables")
        _print_scores(*args.paths)
        return

    rows = []
    overlays = []
    for picture in _listed_pictures(args.marks, args.paths[0]) if args.marks else map(load, args.paths):
        tracing = trace(picture)
        rows.append(figures(picture, tracing))
        overlays.append(_overlay(picture, tracing))
    names = list(rows[0])
    table = np.array([list(row.values()) for row in rows])
    print(f"{len(rows)} bolts: lower quartile, median, upper quartile")
    for name, values in zip(names, table.T, strict=True):
        print(f"{name:24}", *(f"{value:7.3f}" for value in np.nanpercentile(values, [25, 50, 75])))
    if args.table:
        np.savetxt(args.table, table, "%.4g", "\t", header="\t".join(names), comments="")
    if args.overlay:
        _save_sheet(overlays, args.overlay)


if __name__ == "__main__":
    main()
