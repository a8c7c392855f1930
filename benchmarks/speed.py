"""Times capt's training, search and extraction beside plain PyTorch and the machine's matrix-multiply rate.

    python benchmarks/speed.py [--rows xe,scst] [--threads 2] [--device cuda] [--json]

docs/results.md gives the method. The first run trains three models for some minutes, and keeps them in
runs/speed. The row `extract` downloads ResNet-50 once, and the `pretrained` rows SmolVLM-256M.

For the comparison with ImageCaptioning.pytorch, that peer was a contender in the same turns. Its Up-Down got
standardised features, the identity as its mean-feature layer, and embeddings shifted above its ReLU, with the
shift taken off in the LSTM's bias. It still samples with dropout, clips by value, and always searches to the
limit.
"""

import argparse
import json
import platform
import sys
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import torch
from rich.console import Console
from rich.table import Table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/support"))  # for the plain versions

from scoring import processor
from speed_rows import busy, charts, extraction, photographs, pretrained
from speed_rows.arithmetic import matrix_rate
from speed_rows.turns import Contender, Setup, Timing, take_turns
from speed_rows.work import FULL, SMALL, Work

from capt.core.allocator import keep_freed_memory
from capt.core.errors import CaptError
from capt.core.hardware import choose_hardware


class Row(NamedTuple):
    group: str
    """Rows of one group take turns with one another."""
    unit: str
    contenders: dict[str, Contender]
    model: str | None = None
    """Which trained model it needs, if any."""


def _captioning(name: str, unit: str, capt: Any, plain: Any) -> dict[str, Row]:
    return {
        prefix + name: Row(name, unit, {"capt": partial(capt, kind), "plain": partial(plain, kind)}, kind)
        for prefix, kind in [("", "up-down"), ("graph_", "graph")]
    }


def _beside_a_busy_core(sizes: dict[str, int]) -> Row:
    threads = {"capt": {}, "one_thread": {"OMP_NUM_THREADS": "1"}}
    return Row(
        "busy_core", "steps", {who: partial(busy.train_beside, sizes, own) for who, own in threads.items()}
    )


ROWS = {
    **_captioning("xe", "captions", photographs.xe, photographs.plain_xe),
    **_captioning("scst", "samples", photographs.scst, photographs.plain_scst),
    **_captioning("beam", "images", photographs.beam, photographs.plain_beam),
    "transformer_xe": Row(
        "transformer_xe", "captions", {"capt": partial(photographs.xe, "transformer")}, "transformer"
    ),
    "transformer_beam": Row(
        "transformer_beam", "images", {"capt": partial(photographs.beam, "transformer")}, "transformer"
    ),
    "mil": Row("mil", "images", {"capt": partial(photographs.mil, None), "plain": photographs.plain_mil}),
    "mil_100_regions": Row("mil", "images", {"capt": partial(photographs.mil, 100)}),
    "att_r": Row("att_r", "captions", {"capt": charts.att_r, "plain": charts.plain_att_r}),
    "extract": Row(
        "extract",
        "images",
        {"capt": extraction.extract, "plain": extraction.plain_extract, "bare": extraction.bare_network},
    ),
    "pretrained_epoch": Row(
        "pretrained_epoch",
        "captions",
        {
            "capt": partial(pretrained.epoch, False),
            "first": partial(pretrained.epoch, True),
            "plain": pretrained.plain_epoch,
        },
    ),
    "pretrained_caption": Row(
        "pretrained_caption", "images", {"capt": pretrained.caption, "plain": pretrained.plain_caption}
    ),
    "busy_core": _beside_a_busy_core(busy.DEMO),
    "busy_core_wide": _beside_a_busy_core(busy.WIDE),
}


def measure(names: list[str], setup: Setup, repeats: int) -> dict[str, Any]:
    timings: dict[str, dict[str, Timing]] = {name: {} for name in names}
    rates = []
    for group in dict.fromkeys(ROWS[name].group for name in names):
        print(f"Timing {group} in {setup.precision}.", file=sys.stderr)
        chosen = [name for name in names if ROWS[name].group == group]
        contenders = {(name, who): run for name in chosen for who, run in ROWS[name].contenders.items()}
        found = take_turns({"matrix": matrix_rate} | contenders, setup, repeats)
        if (matrix := found.pop("matrix")).failure:
            raise CaptError(f"Matrices could not be multiplied. {matrix.failure}")
        rates += [lap.notes["rate"] for lap in matrix.laps]
        for (name, who), timing in found.items():
            timings[name][who] = timing
    rows = {name: _figures(ROWS[name].unit, timings[name], max(rates)) for name in names}
    for name, row in rows.items():
        if "capt" in row and name.startswith("graph_") and "capt" in rows.get(ROWS[name].group, {}):
            row["time_over_up_down"] = round(rows[ROWS[name].group]["capt"] / row["capt"], 2)
    spread = [round(rate / 1e9, 1) for rate in (min(rates), max(rates))]
    return {"peak_gflops": spread[1], "peak_gflops_spread": spread, "rows": rows}


def _figures(unit: str, timings: dict[str, Timing], peak: float) -> dict[str, Any]:
    if failure := next((f"{who}: {each.failure}" for who, each in timings.items() if each.failure), None):
        return {"not_run": failure}
    row: dict[str, Any] = {"unit": f"{unit} a second"}
    for who, timing in timings.items():
        row |= timing.figures(who)
    capt, notes = timings["capt"], timings["capt"].laps[-1].notes
    counted = zip(capt.laps, timings.get("bare", capt).laps, strict=True)
    if operations := median(needed.operations / lap.seconds for lap, needed in counted):
        row["share_of_peak"] = round(operations / peak, 3)
    row |= {
        f"times_{who}": round(capt.rate / timings[who].rate, 2)
        for who in sorted(timings.keys() - {"capt", "bare", "first"})
    }
    if "first" in timings:
        row["first_times_plain"] = round(timings["first"].rate / timings["plain"].rate, 2)
    if "bare" in timings:
        row |= {"share_of_bare": round(capt.rate / timings["bare"].rate, 3), "jpegs": notes["jpegs"]}
    if "tokens" in notes:
        row["tokens_a_caption"] = round(median(lap.notes["tokens"] / lap.items for lap in capt.laps), 1)
    if "reward_seconds" in notes:
        row["reward_share"] = round(median(lap.notes["reward_seconds"] / lap.seconds for lap in capt.laps), 4)
    if ours := notes.get("captions"):
        if "plain" in timings:
            row["same_captions"] = ours == timings["plain"].laps[-1].notes["captions"]
        row["words_a_caption"] = round(sum(map(len, ours)) / len(ours), 1)
    return row


def _show(title: str, figures: dict[str, Any]) -> None:
    caption = "Medians, with the slowest and the fastest repeat."
    table = Table("row", "a second", "capt", "plain", "ratio", "of peak", "MB", caption=caption, box=None)
    table.title = f"{title}: matrices multiply at {figures['peak_gflops']} GFLOP/s"
    remarks = []
    for name, row in figures["rows"].items():
        if "not_run" not in row:
            present = [who for who in ("capt", "plain") if who in row]
            rates = ["{:.3g} ({:.3g}–{:.3g})".format(row[who], *row[f"{who}_spread"]) for who in present]
            rates += [f"{row['times_plain']}×"] if "plain" in row else ["", ""]
            share = f"{row['share_of_peak']:.0%}" if "share_of_peak" in row else ""
            memory = " / ".join(str(row[f"{who}_peak_mb"]) for who in present)
            table.add_row(name, row["unit"].split()[0], *rates, share, memory)
        shown = ("unit", "capt", "plain", "times_plain", "share_of_peak", "bare_")
        if rest := [f"{key.replace('_', ' ')}: {row[key]}" for key in row if not key.startswith(shown)]:
            remarks.append(f"{name}: {'; '.join(rest)}")
    Console(markup=False, highlight=False, width=110).print(table, "", *remarks, "", sep="\n")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def _rows(text: str) -> list[str]:
    if unknown := [name for name in text.split(",") if name not in ROWS]:
        raise argparse.ArgumentTypeError(f"there is no row {unknown[0]!r}. Choose from {','.join(ROWS)}")
    return [name for name in ROWS if name in text.split(",")]


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("--rows", type=_rows, default=list(ROWS), help=f"any of {','.join(ROWS)}")
    flags.add_argument("--threads", type=_positive, default=torch.get_num_threads())
    flags.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:1 or mps")
    flags.add_argument("--repeats", type=_positive, default=3)
    flags.add_argument("--small", action="store_true", help="toy sizes, to see that it runs")
    flags.add_argument("--cpu-time", action="store_true", help="for a busy machine, with --threads 1")
    flags.add_argument("--compile", action="store_true", help="capt's captioners go through torch.compile")
    flags.add_argument("--json", action="store_true", help="JSON in place of the table")
    args = flags.parse_args()
    torch.set_num_threads(args.threads)
    keep_freed_memory()
    native = choose_hardware(args.device, "auto")
    if args.cpu_time and (args.threads > 1 or native.device.type != "cpu"):
        flags.error("--cpu-time needs --threads 1 and --device cpu")
    setup = Setup(
        SMALL if args.small else FULL,
        str(native.device),
        "float32",
        args.threads,
        args.cpu_time,
        args.compile,
    )
    for kind in sorted({ROWS[name].model for name in args.rows} - {None}):
        Work(setup.size, kind).train_once(setup.hardware())

    name = torch.cuda.get_device_name(native.device) if native.device.type == "cuda" else processor()
    machine = {"device": setup.device, "name": name, "threads": setup.threads, "torch": torch.__version__}
    machine |= {"instructions": torch.backends.cpu.get_cpu_capability(), "python": platform.python_version()}
    result = {
        "machine": machine,
        "size": asdict(setup.size),
        "repeats": args.repeats,
        "cpu_time": args.cpu_time,
    }
    result |= measure(args.rows, setup, args.repeats)
    if native.bfloat16:
        result["bfloat16"] = measure(args.rows, replace(setup, precision="bfloat16"), args.repeats)
    else:
        result["bfloat16"] = {"not_run": "this device does not have it natively"}

    if args.json:
        print(json.dumps(result, indent=2))
    else:
        _show(f"{name}, {setup.threads} threads, float32", result)
        if native.bfloat16:
            _show("bfloat16", result["bfloat16"])
        else:
            print(f"bfloat16 was not run: {result['bfloat16']['not_run']}.")
    if failed := [name for name, row in result["rows"].items() if "not_run" in row]:
        sys.exit(f"Not run: {', '.join(failed)}.")


if __name__ == "__main__":
    try:
        main()
    except CaptError as error:
        sys.exit(str(error))
