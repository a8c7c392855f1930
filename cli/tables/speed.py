"""What `doctor --benchmark` has measured."""

from ...stages.benchmark import MachineSpeed
from ..terminal import result, table

_UNITS = {"xe": "captions", "scst": "samples", "beam": "images"}


def show_speed(speed: MachineSpeed) -> None:
    rows = [
        (
            way.way,
            each.task,
            f"{each.a_second:,.1f} {_UNITS[each.task]}",
            f"{each.share_of_peak:.1%}",
            f"{each.first_seconds:.1f} s",
            f"{'agrees' if each.agrees else 'DIFFERS'} ({each.error:.0e})",
        )
        for way in speed.ways
        for each in way.tasks
    ]
    table([("Way", "Task", "A second", "Of peak", "First step", "With the plain way"), *rows])
    result(f"\n{speed.hardware}: matrices multiply at {speed.peak_gflops:,.0f} GFLOP/s.")
    result("Training the captioner of the COCO recipe would take about:")
    for way in speed.ways:
        hours = f"{way.coco_hours:,.1f} hours" if way.coco_hours else way.failure
        result(f"  {way.way}{', as these settings have it' * way.is_chosen}: {hours}")
