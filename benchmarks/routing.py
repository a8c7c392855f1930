"""Where `capt caption` with no model sends figures and photographs.

    python benchmarks/routing.py ../shared/data Flicker8k_Dataset --part test --json FILE

The measures were chosen on the part "development". OCR's results are cached, in `$CAPT_OCR_CACHE`.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from ocr_cache import CachedNetworks
from routing_pictures import PARTS, Picture, pictures

from capt.core.reading.glance import is_plainly_photograph
from capt.core.reading.reader import ChartReader


def outcome(picture: Picture, reader: ChartReader) -> dict[str, bool]:
    readings = reader.if_figure(picture.image)
    alone = reader(picture.image) if readings is None else readings  # They differ in nothing else.
    return {
        "pictures": True,
        "given to OCR": not is_plainly_photograph(picture.image),
        "to the model": readings is None,
        "no_chart": readings == [],
        "charts": bool(readings),
        "charts with --charts-only": bool(alone),
    }


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("data", type=Path)
    flags.add_argument("flickr8k", type=Path, help="the folder of its photographs")
    flags.add_argument("--part", choices=PARTS, default=PARTS[0])
    flags.add_argument("--json", type=Path)
    args = flags.parse_args()

    reader, groups, wrong = ChartReader(CachedNetworks()), defaultdict(Counter), []
    for picture in pictures(args.data, args.flickr8k, args.part):
        found = outcome(picture, reader)
        groups[picture.group].update({key: int(value) for key, value in found.items()})
        if found["to the model"] == picture.is_figure:
            wrong.append(f"{picture.group}: {picture.name}")
    text = json.dumps({"part": args.part, "groups": groups, "wrongly sent": wrong}, indent=1)
    print(text)
    if args.json:
        args.json.write_text(f"{text}\n")


if __name__ == "__main__":
    main()
