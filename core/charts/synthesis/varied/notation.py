"""How a chart writes its numbers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notation:
    decimals: int = 0
    prefix: str = ""
    suffix: str = ""
    unit: float = 1
    """What a written 1 is worth: a million in $3.2M."""
    thousands: str = ","
    point: str = "."

    def rounded(self, value: float) -> float:
        """The nearest value that can be written exactly."""
        return round(round(value / self.unit, self.decimals) * self.unit, self.decimals) + 0.0

    def write(self, value: float) -> str:
        return self._write(value, self.decimals)

    def ticks(self, values: list[float]) -> list[str]:
        """With as few decimals as the finest of them needs."""
        written = [value / self.unit for value in values]
        decimals = next(d for d in range(9) if all(abs(round(n, d) - n) < 1e-9 for n in written))
        return [self._write(value, decimals) for value in values]

    def _write(self, value: float, decimals: int) -> str:
        digits = f"{abs(value) / self.unit:,.{decimals}f}"
        digits = digits.translate({ord(","): self.thousands, ord("."): self.point})
        return f"{'-' if value < 0 else ''}{self.prefix}{digits}{self.suffix}"
