import math
import shutil

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from support.clips import moving_clip
from tracklens import TracklensError
from tracklens.cli.main import main
from tracklens.progress import Cancelled, silent
from tracklens.trackers.siamese.graphs import load_graphs
from tracklens.trackers.siamese.spec import NetworkParameters
from tracklens.training import loop
from tracklens.training.footage import Footage
from tracklens.training.losses import contrastive_loss, logistic_loss
from tracklens.training.samples import Samples
from tracklens.training.sources import read_sources
from tracklens.training.warping import Distortion, warped

BUNDLED = NetworkParameters().weights_file()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """An OTB sequence, a GOT-10k sequence and a zip of stills."""
    root = tmp_path_factory.mktemp("data")
    boxes = moving_clip(root / "otb/img", 5)
    np.savetxt(root / "otb/groundtruth_rect.txt", np.add(boxes, (1, 1, 0, 0)), delimiter=",")
    np.savetxt(root / "got/groundtruth.txt", moving_clip(root / "got", 4, seed=1), delimiter=",")
    (root / "got/absence.label").write_text("0\n0\n1\n0\n")
    stills = tmp_path_factory.mktemp("stills")
    rows = [
        f"{i + 1:04}.png;{x};{y};{w};{h}" for i, (x, y, w, h) in enumerate(moving_clip(stills, 2, seed=2))
    ]
    (stills / "boxes.csv").write_text("\n".join(["My boxes", "Image;X;Y;W;H", *rows]))
    shutil.make_archive(root / "stills", "zip", stills)
    return root


@pytest.fixture
def footage(data, tmp_path):
    return Footage.store(read_sources([data], silent), tmp_path / "pictures")


def test_reads_each_layout_and_sets_a_whole_sequence_aside(footage):
    assert sorted(map(len, footage.subjects.values())) == [1, 1, 3, 5]
    assert len({views[0].box for views in footage.subjects.values()}) == 2
    training, (aside,) = loop.split(footage)
    assert aside not in training
    assert len(footage.subjects[aside]) > 1


def test_losses_have_their_known_values():
    positive = torch.eye(4, dtype=torch.bool)
    assert logistic_loss(torch.zeros(4, 4), positive) == pytest.approx(math.log(2))
    assert logistic_loss(torch.where(positive, 2.0, -2.0), positive) == pytest.approx(
        math.log(1 + math.exp(-2))
    )
    squared, same = torch.tensor([0.4, 0.4, 1.5]), torch.tensor([True, False, False])
    assert contrastive_loss(squared, same).tolist() == pytest.approx([0.2, 0.3, 0])


@pytest.mark.parametrize("seed", range(5))
def test_the_box_follows_the_warped_object(footage, seed):
    view = next(iter(footage.subjects.values()))[0]
    picture = np.zeros_like(footage.picture(view))
    x, y, w, h = map(int, view.box)
    picture[y : y + h, x : x + w] = 255
    how = Distortion(scale=0.2, aspect=0.2, angle=0, bend=1)
    crop = warped(picture, view.box, 256, np.array([30.0, -20]), how, True, np.random.default_rng(seed))
    rows, columns = np.nonzero(crop.picture[..., 0] > 127)
    assert crop.box.corners == pytest.approx(
        (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), abs=3
    )


def test_samples_depend_on_seed_and_index_alone(footage):
    def search(seed, index):
        return Samples(footage, list(footage.subjects), seed)[index].search

    assert all(np.array_equal(search(0, index), search(0, index)) for index in range(20))
    assert not np.array_equal(search(0, 1), search(1, 1))


def test_a_resumed_run_equals_an_unbroken_one(footage, tmp_path):
    def stop_after_one(what, done, total):
        raise Cancelled

    recipe = loop.Recipe(steps=2, batch=2, rate=1e-3, seed=0, start=BUNDLED)
    whole, broken = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors"
    loop.train(footage, whole, recipe)
    with pytest.raises(Cancelled):
        loop.train(footage, broken, recipe, save_every=1, progress=stop_after_one)
    with pytest.raises(TracklensError, match="other data or settings"):
        loop.train(footage, broken, loop.Recipe(3, 2, 1e-3, 0, BUNDLED))
    loop.train(footage, broken, recipe)
    torch.testing.assert_close(load_file(broken), load_file(whole))
    assert not list(tmp_path.glob("*.checkpoint"))


def test_the_command_writes_weights_that_trackers_load(data, tmp_path):
    out = tmp_path / "mine.safetensors"
    options = ["--out", str(out), "--steps", "1", "--batch", "2", "--start", str(BUNDLED)]
    result = CliRunner().invoke(main, ["train", str(data), *options])
    assert result.exit_code == 0, result.output
    assert "step 1, validation: loss" in result.output
    assert not torch.equal(load_graphs(out)["learn"].network.siamfc.gain, load_file(BUNDLED)["siamfc.gain"])


def test_a_folder_without_labels_is_explained(tmp_path):
    result = CliRunner().invoke(main, ["train", str(tmp_path), "--out", str(tmp_path / "mine")])
    assert result.exit_code == 1
    assert "neither sequences" in result.output
