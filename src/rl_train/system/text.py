"""Users' text on a terminal."""

import re

# Control characters, line breaks, marks that reorder a line, and a file name's undecodable bytes.
ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, in which whatever a terminal would act on is spelled out as Python writes it."""
    return ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def figure(value: float) -> str:
    """With at least three significant digits, however small it is."""
    return f"{value:.1f}" if 10 <= abs(value) < 1e7 else f"{value + 0.0:#.3g}"
