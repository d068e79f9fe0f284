#!/usr/bin/env python3
"""Write the straight-line discrete Fourier transforms that every FFT kernel is built from.

usage: butterflies.py OUTPUT

For each radix R the output defines `FUNCTION void butterfly_R(fft_real *re, fft_real *im)`: the
transform with a positive exponent, in place and in natural order. Swapping the two arguments gives
the negative exponent. `butterfly(radix, re, im)` picks one. The includer defines FUNCTION and
fft_real, which may be a vector type.
"""

import cmath
import math
import sys
from dataclasses import dataclass
from pathlib import Path

RADICES = (2, 3, 4, 5, 6, 8, 9, 10, 12, 15, 16, 18, 20, 24, 32)
TOLERANCE = 1e-12


@dataclass(frozen=True)
class Term:
    """A variable times a constant. The product waits for a sum, where it costs nothing (an FMA)."""

    name: str
    scale: float = 1.0

    def times(self, factor: float) -> "Term":
        return Term(self.name, self.scale * factor)

    def is_unscaled(self) -> bool:
        return abs(abs(self.scale) - 1) < TOLERANCE


Pair = tuple[Term, Term]


def scaled(value: Pair, factor: float) -> Pair:
    return value[0].times(factor), value[1].times(factor)


def times_i(value: Pair) -> Pair:
    return value[1].times(-1), value[0]


def product(term: Term) -> str:
    """The term without its sign."""
    return term.name if term.is_unscaled() else f"{abs(term.scale):.9e}f * {term.name}"


class Butterfly:
    """Collects the statements of one transform."""

    def __init__(self) -> None:
        self.statements: list[str] = []

    def define(self, expression: str) -> str:
        name = f"t{len(self.statements)}"
        self.statements.append(f"const fft_real {name} = {expression};")
        return name

    def add_terms(self, first: Term, second: Term) -> Term:
        """The sum keeps the scale of one term: an unscaled one if possible, else the larger."""
        base, other = sorted(
            (first, second),
            key=lambda term: (term.is_unscaled(), round(abs(term.scale), 9), term.scale > 0),
            reverse=True,
        )
        if abs(other.scale) < TOLERANCE:
            return base
        rest = other.times(1 / base.scale)
        sign = "+" if rest.scale > 0 else "-"
        return Term(self.define(f"{base.name} {sign} {product(rest)}"), base.scale)

    def add(self, first: Pair, second: Pair) -> Pair:
        return self.add_terms(first[0], second[0]), self.add_terms(first[1], second[1])

    def sum_and_difference(self, first: Pair, second: Pair) -> tuple[Pair, Pair]:
        return self.add(first, second), self.add(first, scaled(second, -1))

    def rotate(self, value: Pair, turns: float) -> Pair:
        root = cmath.exp(2j * math.pi * turns)
        return self.add(scaled(value, root.real), scaled(times_i(value), root.imag))

    def odd_prime(self, values: list[Pair]) -> list[Pair]:
        size, half = len(values), len(values) // 2
        folded = [self.sum_and_difference(values[j], values[-j]) for j in range(1, half + 1)]
        result = list(values)
        for total, _ in folded:
            result[0] = self.add(result[0], total)
        for k in range(1, half + 1):
            even, odd = values[0], scaled(values[0], 0)
            for j, (total, difference) in enumerate(folded, 1):
                even = self.add(even, scaled(total, math.cos(2 * math.pi * j * k / size)))
                odd = self.add(odd, scaled(difference, math.sin(2 * math.pi * j * k / size)))
            result[k], result[-k] = self.sum_and_difference(even, times_i(odd))
        return result

    def coprime(self, values: list[Pair], outer: int) -> list[Pair]:
        """Good and Thomas's mapping, which needs no twiddle factors."""
        size, inner = len(values), len(values) // outer
        rows = [
            self.transform([values[(j * inner + k * outer) % size] for k in range(inner)])
            for j in range(outer)
        ]
        columns = [self.transform([row[k] for row in rows]) for k in range(inner)]
        return [columns[k % inner][k % outer] for k in range(size)]

    def decimated(self, values: list[Pair], outer: int) -> list[Pair]:
        size, inner = len(values), len(values) // outer
        rows = [self.transform(values[j::outer]) for j in range(outer)]
        columns = [
            self.transform([self.rotate(row[k], j * k / size) for j, row in enumerate(rows)])
            for k in range(inner)
        ]
        return [columns[k % inner][k // inner] for k in range(size)]

    def transform(self, values: list[Pair]) -> list[Pair]:
        size = len(values)
        if size == 2:
            return list(self.sum_and_difference(*values))
        prime = next(factor for factor in (2, 3, 5) if size % factor == 0)
        if size == prime:
            return self.odd_prime(values)
        power = math.gcd(size, prime**size)
        return self.decimated(values, prime) if power == size else self.coprime(values, power)


def function(radix: int) -> str:
    code = Butterfly()
    values = [(Term(code.define(f"re[{k}]")), Term(code.define(f"im[{k}]"))) for k in range(radix)]
    for k, pair in enumerate(code.transform(values)):
        for part, term in zip(("re", "im"), pair, strict=True):
            code.statements.append(f"{part}[{k}] = {'-' * (term.scale < 0)}{product(term)};")
    body = "".join(f"    {statement}\n" for statement in code.statements)
    return f"FUNCTION void butterfly_{radix}(fft_real *re, fft_real *im)\n{{\n{body}}}\n"


def main(output: str) -> None:
    cases = "".join(f"    case {radix}: butterfly_{radix}(re, im); break;\n" for radix in RADICES)
    chooser = (
        "FUNCTION void butterfly(int radix, fft_real *re, fft_real *im)\n"
        f"{{\n    switch (radix) {{\n{cases}    default: break;\n    }}\n}}\n"
    )
    parts = ["/* Generated by tools/butterflies.py. */\n", *map(function, RADICES), chooser]
    Path(output).parent.mkdir(parents=True, exist_ok=True)
    Path(output).write_text("\n".join(parts))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
