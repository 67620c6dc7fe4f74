"""The manual's examples run, and its links lead somewhere.

Every `python` block, and every `tracklens` line of an `sh` block, runs in page order in a folder of example
files. A `<!-- not run: reason -->` comment before a block exempts it; its commands must still parse.
"""

import re
import shlex
import shutil
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import click
import pytest
from click.testing import CliRunner

from support.models import require_tracker
from tracklens.cli.main import COMMANDS, main
from tracklens.errors import ModelUnavailableError
from tracklens.video.sample import FPS, sample_boxes, sample_frames
from tracklens.video.writer import write_mp4

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"^(?P<exempt><!-- not run: .+ -->\n+)?```(?P<kind>\w*)\n(?P<code>(?s:.*?))^```", re.MULTILINE
)
COMMAND = re.compile(r"^(?:tracklens|python3 run\.py) (?!test\b|bundle\b)(.+)", re.MULTILINE)
FRAMES = 24

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    frames, boxes = list(islice(sample_frames(), FRAMES)), sample_boxes()[:FRAMES]
    write_mp4(folder / "clip.mp4", frames, FPS)
    keys = [",".join(f"{number:g}" for number in (frame, *boxes[frame])) for frame in (0, FRAMES - 1)]
    (folder / "keys.csv").write_text("\n".join(["frame,x,y,w,h", *keys]))
    (folder / "manifest.csv").write_text(f"video,frame,x,y,w,h\nclip.mp4,{keys[0]}\n")
    for name, part in (("first", slice(0, FRAMES // 2)), ("second", slice(FRAMES // 2, FRAMES))):
        sequence = folder / "data" / name
        sequence.mkdir(parents=True)
        write_mp4(sequence / "video.mp4", frames[part], FPS)
        truth = "".join(f"{x + 1},{y + 1},{w},{h}\n" for x, y, w, h in boxes[part])
        (sequence / "groundtruth_rect.txt").write_text(truth)
    return folder


def commands(block):
    lines = COMMAND.findall(block["code"].replace("\\\n", " ")) if block["kind"] == "sh" else []
    return [shlex.split(line, comments=True) for line in lines]


def check_options(name, *arguments):
    if name in COMMANDS:
        context = click.Context(main)
        main.get_command(context, name).make_parser(context).parse_args(list(arguments))


def run_command(arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    if "SAM 2 is not available" in result.stderr:
        raise ModelUnavailableError(result.stderr)
    assert result.exit_code == 0, f"tracklens {shlex.join(arguments)}\n{result.output}"


@each_page
def test_examples_run(page, example_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "examples"))
    namespace = {"__name__": "example"}
    try:
        for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
            for arguments in filter(None, commands(block)):
                opens_window = arguments[0] not in COMMANDS and not arguments[0].startswith("-")
                if block["exempt"] or opens_window:
                    check_options(*arguments)
                else:
                    run_command(arguments)
            if block["kind"] == "python" and not block["exempt"]:
                exec(compile(block["code"], f"an example in {page.name}", "exec"), namespace)
    except ModelUnavailableError:
        require_tracker("sam2")
        raise


@each_page
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / unquote(target)).exists()] == []
