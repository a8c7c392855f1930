"""The most memory that `capt caption` takes for a chart of 225 million pixels, in each kind of file.

    python benchmarks/large_pictures.py runs/large --json benchmarks/results/large-pictures.json

The pictures are enlarged from docs/sales.png, and are kept in the folder for the next time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from PIL import ExifTags, Image

SMALL = Path(__file__).parents[1] / "docs/sales.png"
PIXELS = 225_000_000
WEBP_SIZES = {"lossless-150-million.webp": (15_000, 10_000), "lossless-200-million.webp": (16_000, 12_500)}
"""Between these two lies the largest that fits."""
TURNED = Image.Exif()
TURNED[ExifTags.Base.Orientation] = 6
KINDS = {
    "rgb.png": ("RGB", {"compress_level": 1}),
    "rgba.png": ("RGBA", {"compress_level": 1}),
    "palette.png": ("P", {"compress_level": 1}),
    "grey.png": ("L", {"compress_level": 1}),
    "grey-16-bits.png": ("I;16", {"compress_level": 1}),
    "plain.jpg": ("RGB", {}),
    "progressive-turned.jpg": ("RGB", {"progressive": True, "subsampling": 0, "exif": TURNED}),
    "uncompressed.tif": ("RGBA", {}),
    "compressed.tif": ("RGB", {"compression": "packbits"}),
    **dict.fromkeys(WEBP_SIZES, ("RGB", {"lossless": True, "method": 0, "quality": 0})),
}
CAPT = [sys.executable, "-c", "import sys; from capt.cli.main import main; sys.exit(main())"]


def draw(path: Path) -> None:
    mode, options = KINDS[path.name]
    small = Image.open(SMALL).convert("RGB")
    if "exif" in options:
        small = small.transpose(Image.Transpose.ROTATE_90)
    if mode == "I;16":
        small = small.convert("L").convert("I").point(lambda shade: shade * 257)
    small = small.convert(mode, palette=Image.Palette.ADAPTIVE)
    scale = (PIXELS / (small.width * small.height)) ** 0.5
    size = round(small.width * scale), round(small.height * scale)
    small.resize(WEBP_SIZES.get(path.name, size), Image.Resampling.NEAREST).save(path, **options)


def read(path: Path) -> tuple[dict, float]:
    """Its row, and the gigabytes that the command took."""
    with tempfile.TemporaryDirectory() as tables:
        command = [*CAPT, "caption", path, "--json", "--tables", tables]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            row = json.load(process.stdout)
            return row, round(os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e9, 2)


def printed(row: dict) -> list:
    return [(mark["label"], mark["printed"]) for panel in row["panels"] for mark in panel["table"]["marks"]]


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("folder", type=Path)
    flags.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    flags.add_argument("--json", type=Path)
    args = flags.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    small, peak = read(SMALL)
    results = json.loads(args.json.read_text()) if args.json and args.json.exists() else {}
    results["small"] = {"peak GB": peak}
    for name in args.only:
        if not (path := args.folder / name).exists():
            with ProcessPoolExecutor(1) as pool:  # or this process's peak would count as its children's
                pool.submit(draw, path).result()
        row, peak = read(path)
        same = row["caption"] == small["caption"] and printed(row) == printed(small)
        results[name] = {"peak GB": peak, "read as the small one": same, "reason": row["reason"]}
        print(name, results[name], flush=True)
    if args.json:
        args.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
