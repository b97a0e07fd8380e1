"""Kubernetes resource quantities: `100m`, `2Gi`, `1e3`."""

import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_UP, Context, Decimal
from functools import lru_cache

_NUMBER = r"(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))"
PATTERN = rf"^{_NUMBER}(([KMGTPE]i)|[numkMGTPE]|([eE]{_NUMBER}))?$"

_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))([KMGTPE]i|[eE][+-]?[0-9]{1,9}|[numkMGTPE]?)")
_MAX_LENGTH = 100
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_SUFFIX = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_EXACT = Context(prec=2 * _MAX_LENGTH, Emax=MAX_EMAX, Emin=MIN_EMIN)
_NANO = Decimal("1e-9")
_BINARY_CAP = Decimal(2**63 - 1)


def _split(value: str | int) -> tuple[Decimal, str]:
    text = str(value)
    match = _QUANTITY.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if not match:
        raise ValueError(f"invalid quantity {text[:_MAX_LENGTH]!r}")
    number, suffix = Decimal(match[1]), match[2]
    if suffix.endswith("i"):
        amount = _EXACT.multiply(number, 1024 ** _BINARY.index(suffix))
        amount = min(amount.copy_abs(), _BINARY_CAP).copy_sign(amount)
    else:
        amount = number.scaleb(_DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:]), _EXACT)
    if int(amount.as_tuple().exponent) < -9:
        amount = amount.quantize(_NANO, ROUND_UP, _EXACT)
    return amount, suffix


def parse(value: str | int) -> Decimal:
    """The amount, rounded up to nano-units as Kubernetes does. Raises ValueError."""
    return _split(value)[0]


@lru_cache(maxsize=256, typed=True)
def canonical(value: str | int) -> str:
    """The form that the API server stores: `0.5` is `500m`, `1024Mi` is `1Gi`. Raises ValueError."""
    amount, suffix = _split(value)
    if not amount:
        return "0"
    if suffix.endswith("i") and amount.copy_abs() >= 1024 and amount == amount.to_integral_value():
        count, power = int(amount), 0
        while count % 1024 == 0:
            count, power = count // 1024, power + 1
        return f"{count}{_BINARY[power]}"
    negative, digits, places = amount.normalize(_EXACT).as_tuple()
    zeros = int(places) % 3
    exponent = int(places) - zeros
    mantissa = "-" * negative + "".join(map(str, digits)) + "0" * zeros
    if exponent in _SUFFIX and (suffix in _DECIMAL or suffix in _BINARY or exponent == 0):
        return mantissa + _SUFFIX[exponent]
    return f"{mantissa}e{exponent}"
