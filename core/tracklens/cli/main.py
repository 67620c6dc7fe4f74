"""The `tracklens` command. It imports a subcommand only to run it, so that `--help` answers at once."""

import io
import logging
import signal
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from tracklens import system
from tracklens.errors import ModelUnavailableError, TracklensError

# Each is the function of the same name in the module of the same name.
COMMANDS = {
    "track": "Follow an object through a video and write its boxes.",
    "convert": "Convert labels between formats, or export a project.",
    "bench": "Score trackers on sequences with ground truth.",
    "batch": "Track the objects that a manifest lists, in many videos.",
    "train": "Train the Siamese trackers' weights.",
    "doctor": "Show versions, device, models and missing system libraries.",
}
_INTERRUPTED = 130
_NO_DOWNLOAD = "siamfc-redetect"
# As OpenCV, threading and C++ libraries say it.
_OUT_OF_MEMORY = ("Insufficient memory", "can't start new thread", "bad_alloc")


@click.command(options_metavar="")
@click.argument("path", type=click.Path(exists=True, path_type=Path), required=False)
def window(path: Path | None) -> None:
    """Open the window, on a video, an image folder or a project."""
    from importlib.metadata import entry_points

    system.require_for_window()
    sys.exit(entry_points(group="tracklens.window")["main"].load()(path))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        if name != "doctor":
            system.require(system.OPENCV)
        command: click.Command = getattr(import_module(f"tracklens.cli.{name}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] in COMMANDS:
            return super().resolve_command(ctx, args)
        if not Path(args[0]).exists():
            ctx.fail(f"{args[0]} is neither a file or folder nor a command ({', '.join(COMMANDS)}).")
        return "", window, args

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ModelUnavailableError as error:
            how = f"\nTo do that, add: --tracker {_NO_DOWNLOAD}" if _NO_DOWNLOAD in str(error) else ""
            raise click.ClickException(f"{error}{how}") from None
        except TracklensError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # The reader has had enough, as `head` does; click ends quietly.
        except OSError as error:
            where = f": {error.filename2 or error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{where}") from None
        except Exception as error:
            if isinstance(error, MemoryError) or any(words in str(error) for words in _OUT_OF_MEMORY):
                raise click.ClickException("There is not enough memory for this.") from None
            raise
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    "tracklens",
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[PATH | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="tracklens", message="%(prog)s %(version)s", prog_name="tracklens")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Label objects in video.

    Without a command, opens the window: empty, or on PATH, a video, an image folder or a project.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that it cannot encode must not fail finished work.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    if ctx.invoked_subcommand is None:
        ctx.invoke(window)
    elif ctx.invoked_subcommand in COMMANDS and threading.current_thread() is threading.main_thread():
        # Asked to end, as by a job scheduler, a command tidies up and keeps its work, as on Ctrl+C.
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        ctx.call_on_close(partial(signal.signal, signal.SIGTERM, before))
