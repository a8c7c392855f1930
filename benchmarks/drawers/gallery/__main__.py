"""Draws figures of every kind with one library, into a folder with their tables and their truth.

    python -m benchmarks.drawers.gallery matplotlib --count 66 --seed 1 --out runs/gallery/matplotlib

A quarter have several panels. `benchmarks/gallery.py` scores what capt says of them.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from .maker import figure_of
from .truth import write_folder

LIBRARIES = ["matplotlib", "plotly", "echarts", "ggplot2", "gnuplot"]


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("library", choices=LIBRARIES)
    flags.add_argument("--count", type=int, default=66)
    flags.add_argument("--seed", type=int, default=0)
    flags.add_argument("--out", type=Path, required=True)
    args = flags.parse_args()

    figures = [figure_of(args.seed, number) for number in range(args.count)]
    library = import_module(f".with_{args.library}", __package__)
    write_folder(args.out, args.library, figures, library.draw(figures))
    print(f"{len(figures)} figures in {args.out}", file=sys.stderr)


if __name__ == "__main__":
    main()
