"""The scripts in examples/, run from outside the checkout."""

import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import sparsedim as sd
from tests.helpers import ROOT


@pytest.fixture
def run_example(tmp_path):
    def run(name, *arguments):
        command = [sys.executable, ROOT / "examples" / name, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout

    return run


@pytest.mark.parametrize("own_image", [False, True])
def test_quickstart(run_example, own_image, tmp_path, rng):
    Image.fromarray(rng.integers(0, 255, (30, 40, 3), np.uint8)).save(tmp_path / "photo.png")
    output = run_example("quickstart.py", *["photo.png"] * own_image)
    noisy, cosines, learned = map(float, re.findall(r"PSNR ([\d.]+) dB", output))
    assert noisy == pytest.approx(22.1, abs=0.3)
    assert own_image or learned > cosines > noisy + 7


def test_stains(run_example):
    angles = re.findall(r"([\d.]+)° from", run_example("stains.py"))
    assert len(angles) == 2
    assert max(map(float, angles)) < 3


def test_ecg(run_example):
    rows = {line.split()[0]: line.split()[1:] for line in run_example("ecg.py").splitlines()}
    assert float(rows["sym8"][2]) < float(rows["Fourier"][2]) < float(rows["samples"][2])


def test_spikes_and_tones(run_example):
    errors = re.findall(r"off by ([\d.]+)%", run_example("spikes_and_tones.py"))
    assert len(errors) == 2
    assert max(map(float, errors)) < 3


def test_fourier_samples(run_example):
    naive, recovered = map(float, re.findall(r"([\d.]+) dB", run_example("fourier_samples.py")))
    assert recovered > naive + 1


def test_gallery(run_example, tmp_path):
    run_example("gallery.py", "picture.png")
    with Image.open(tmp_path / "picture.png") as picture:
        assert picture.size == (900, 720)


def test_best_degrees(run_example):
    assert re.findall(r"inhibition: (\d+)", run_example("best_degrees.py")) == ["8", "3", "4", "4"]


def test_connectome_in_both_formats(run_example, tmp_path):
    network = sd.expansion.Layer(8, 40, {2: 1, 3: 1}).sample(0)
    cells, inputs = network.wiring.nonzero()
    edges = [f"mf{i},bouton,grc{c}" for c, i in zip(cells, inputs, strict=True)]
    (tmp_path / "edges.csv").write_text("\n".join(["mossy_fibre,bouton,granule_cell", *edges]))
    counts = np.zeros((48, 48))
    counts[inputs, 8 + cells] = 3
    np.savetxt(tmp_path / "counts.txt", counts)
    (tmp_path / "labels.txt").write_text("P\n" * 8 + "K\n" * 40)
    for arguments in (["edges.csv"], ["counts.txt", "--labels", "labels.txt"]):
        assert f"real wiring: {network.dimension():.1f}" in run_example("connectome.py", *arguments)
