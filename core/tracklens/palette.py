"""The colours of numbered things, from Okabe and Ito's and Paul Tol's colour-blind-safe sets."""

_SERIES = "#56b4e9 #e69f00 #00b884 #ee6677 #ccbb44 #cc79a7 #4477aa #d55e00 #44aa99 #aa4499 #999933 #8877dd"


def series_hex(index: int) -> str:
    """`#rrggbb`. It shows on light and dark backgrounds, and on video."""
    colours = _SERIES.split()
    return colours[index % len(colours)]
