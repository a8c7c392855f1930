"""The most memory that `capt prepare` takes for Parquet and WebDataset files that hold their pictures.

    python benchmarks/packed.py --json benchmarks/results/packed.json

The same rows in a CSV file, which holds no pictures, show what the captions alone take.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from PIL import Image

PICTURE_BYTES = 10_000


def rows(count: int) -> Iterator[tuple[str, bytes, str]]:
    """Random bytes after a JPEG's end make each picture another, and one that cannot be compressed."""
    Image.new("RGB", (8, 8)).save(small := io.BytesIO(), "JPEG")
    for number in range(count):
        content = small.getvalue() + os.urandom(PICTURE_BYTES - small.tell())
        yield f"{number:09}", content, f"A brown dog runs across a wide field, for time number {number}."


def write(path: Path, count: int) -> None:
    coming = rows(count)
    if path.suffix == ".csv":
        path.write_text("".join(f"{key}.jpg,{caption}\n" for key, _, caption in coming))
    elif path.suffix == ".tar":
        with tarfile.open(path, "w") as archive:
            for key, content, caption in coming:
                for name, held in ((f"{key}.jpg", content), (f"{key}.txt", caption.encode())):
                    member = tarfile.TarInfo(name)
                    member.size = len(held)
                    archive.addfile(member, io.BytesIO(held))
    else:
        import pyarrow.parquet

        image = pyarrow.struct({"bytes": pyarrow.binary(), "path": pyarrow.string()})
        schema = pyarrow.schema({"image": image, "text": pyarrow.string()})
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            while group := list(islice(coming, 1000)):
                records = [
                    {"image": {"bytes": held, "path": f"{key}.jpg"}, "text": text}
                    for key, held, text in group
                ]
                writer.write_table(pyarrow.Table.from_pylist(records, schema))


def megabytes(suffix: str, count: int) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, f"source{suffix}")
        with ProcessPoolExecutor(1) as apart:  # A child's peak starts from its parent's size.
            apart.submit(write, source, count).result()
        command = [sys.executable, "-m", "capt.cli", "prepare", "-c", "grid", "--captions", source]
        process = subprocess.Popen([*command, "--run-dir", f"{folder}/run"], stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"prepare failed on {source.name}.")
        return {"file": round(source.stat().st_size / 1e6), "peak": round(usage.ru_maxrss * 1024 / 1e6)}


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    flags.add_argument("--json", type=Path)
    options = flags.parse_args()
    found = {kind: {n: megabytes(f".{kind}", n) for n in options.rows} for kind in ("parquet", "tar", "csv")}
    print(text := json.dumps({"megabytes": found}, indent=2))
    if options.json:
        options.json.write_text(f"{text}\n")


if __name__ == "__main__":
    main()
