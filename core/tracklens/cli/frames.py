"""The `--range A:B` option."""

import re

import click


def parse_range(ctx: click.Context, option: click.Parameter, text: str | None) -> range | None:
    """From frame A up to, but without, frame B. Either may be left out."""
    from tracklens.video.base import MAX_FRAMES

    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{0,12})\s*:\s*(\d{0,12})\s*", text)):
        raise click.BadParameter(f"{text!r} is not of the form A:B, such as 100:200, 100: or :200.")
    if not (frames := range(int(match[1] or 0), int(match[2] or MAX_FRAMES))):
        raise click.BadParameter(f"{text} holds no frame: it runs from A up to, but without, B.")
    return frames
