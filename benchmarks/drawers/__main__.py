"""Draws the varied generator's figures with another library, into a dataset with their truth.

    python -m benchmarks.drawers plotly --count 40 --out runs/charts/plotly

Each library keeps its own look and themes. A design in which it overprints, cuts or drops text is refused,
and the next is tried. `others` draws pictures that are none of the five types. docs/charts.md says what to
install.
"""

import argparse
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from capt.artifacts.dataset import Entry, write_entries
from capt.artifacts.storage.record import Provenance
from capt.core.charts.facts import true_facts
from capt.core.charts.synthesis.figcap import figure_of

from .order import Order
from .proof import printed_labels

LIBRARIES = ["bokeh", "figureqa", "plotly", "chartjs", "echarts", "seaborn"]
LIBRARIES += ["vegalite", "gnuplot", "libreoffice", "ggplot2"]
_ATTEMPTS = range(0, 36, 3)
"""A later design has a larger page."""


def entries(library: ModuleType, seed: int, count: int, images: Path) -> Iterator[Entry]:
    """A library's `drawer` gives a function from orders to proofs: some programs are slow to start."""
    order_of = getattr(library, "order_of", Order.of)
    waiting = {number: figure_of("varied", seed, number, number) for number in range(count)}
    with library.drawer() as draw:
        for attempt in _ATTEMPTS:
            orders = {number: order_of(figure, attempt) for number, figure in waiting.items()}
            for (number, order), proof in zip(orders.items(), draw(list(orders.values())), strict=True):
                if labels := printed_labels(order, proof):
                    file, chart = f"{number:04}.png", order.chart
                    proof.image.convert("RGB").save(images / file)
                    yield Entry(number, file, "test", labels=labels, chart=chart, facts=true_facts(chart))
                    del waiting[number]
            if not waiting:
                return
    print(f"Left out, since no design could be read: {list(waiting)}", file=sys.stderr)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("library", choices=[*LIBRARIES, "others"])
    flags.add_argument("--count", type=int, default=40)
    flags.add_argument("--seed", type=int, default=0)
    flags.add_argument("--out", type=Path, required=True)
    args = flags.parse_args()

    images = args.out / "images"
    images.mkdir(parents=True, exist_ok=True)
    if args.library == "others":
        from .others import other_entries

        drawn = list(other_entries(args.seed, args.count, images))
    else:
        library = import_module(f".with_{args.library}", __package__)
        drawn = sorted(entries(library, args.seed, args.count, images), key=lambda entry: entry.id)
    provenance = Provenance({"library": args.library, "seed": args.seed, "count": args.count})
    write_entries(args.out / "dataset.json", images, drawn, provenance)
    print(f"{len(drawn)} pictures in {args.out}", file=sys.stderr)


if __name__ == "__main__":
    main()
