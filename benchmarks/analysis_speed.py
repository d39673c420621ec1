"""The whole analysis of a 12 MP JPEG, against the usual pipeline's outline alone, on one core.

The usual pipeline decodes the whole photo with Pillow, resizes it, and runs a ResNet-34 U-Net at
512 px in onnxruntime. Its weights here are random, which does not change its time.
Needs the `train` extra.
"""

import argparse
import io
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import timm
import torch
from PIL import Image
from torch import Tensor, nn

from benchmarks.phone_photos import phone_photos
from solewatch.analysis import networks
from solewatch.analysis.analyzer import Analyzer
from solewatch.analysis.networks import Logits, Network
from solewatch.analysis.photo import Pixels
from training.backbones import Normalise
from training.weights import write_onnx

TARGET_RATIO = 10
REPEATS = 3


class ResNet34UNet(nn.Module):
    """With the decoder that segmentation_models.pytorch builds by default: 24.4 M parameters."""

    def __init__(self) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.encoder = timm.create_model("resnet34", features_only=True, zero_init_last=False)
        widths = zip((768, 384, 192, 128, 32), (256, 128, 64, 32, 16), strict=True)
        self.decoder = nn.ModuleList(
            nn.Sequential(*_convolution(inputs, outputs), *_convolution(outputs, outputs))
            for inputs, outputs in widths
        )
        self.head = nn.Conv2d(16, 1, 3, padding=1)

    def forward(self, rgb: Tensor) -> Tensor:
        *skips, features = self.encoder(self.normalise(rgb))
        for block in self.decoder:
            features = nn.functional.interpolate(features, scale_factor=2)
            features = block(torch.cat([features, skips.pop()], 1) if skips else features)
        return self.head(features)


def _convolution(inputs: int, outputs: int) -> list[nn.Module]:
    return [
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    ]


def usual_pipeline() -> Callable[[bytes], object]:
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder:
        write_onnx(ResNet34UNet(), Path(folder) / "unet.onnx")
        unet = networks.load(Path(folder) / "unet.onnx")

    def usual(photo: bytes) -> object:
        picture = Image.open(io.BytesIO(photo)).convert("RGB").resize((512, 512), Image.BILINEAR)
        return unet(np.asarray(picture)[None])

    return usual


def cpu_ms(job: Callable[[bytes], object], photo: bytes) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        job(photo)
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def read_least(photo: bytes) -> None:
    """In grey at an eighth of the size: every bit must still pass through the Huffman decoder."""
    image = Image.open(io.BytesIO(photo))
    image.draft("L", (1, 1))
    image.load()


def networks_ms(analyzer: Analyzer, files: list[bytes]) -> float:
    seconds = []

    def timed(network: Network) -> Network:
        def run(batch: Pixels) -> list[Logits]:
            start = time.process_time()
            outputs = network(batch)
            seconds.append(time.process_time() - start)
            return outputs

        return run

    watched = replace(
        analyzer,
        segmenter=timed(analyzer.segmenter),
        grader=replace(analyzer.grader, network=timed(analyzer.grader.network)),
        tissue=analyzer.tissue and timed(analyzer.tissue),
        second_look=analyzer.second_look and timed(analyzer.second_look),
    )
    for file in files:
        watched.analyze(file)
    return 1000 * sum(seconds) / len(files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public photo sets")
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    usual, analyzer = usual_pipeline(), Analyzer.load()
    files = phone_photos(data)
    measured = sum(analyzer.analyze(file).area_cm2_range is not None for file in files)
    ours, theirs = np.array([(cpu_ms(analyzer.analyze, f), cpu_ms(usual, f)) for f in files]).T
    reading = np.mean([cpu_ms(read_least, file) for file in files])
    ratio = theirs.mean() / ours.mean()
    megabytes = np.mean([len(file) for file in files]) / 1e6
    print(f"{len(files)} photos of {megabytes:.1f} MB; a wound was measured in {measured}")
    print(f"Solewatch       {ours.mean():6.1f} ms (slowest {ours.max():.1f})")
    print(f"  networks      {networks_ms(analyzer, files):6.1f} ms")
    print(f"  reading the JPEG at all takes {reading:.1f} ms")
    print(f"Usual pipeline  {theirs.mean():6.1f} ms")
    print(f"{ratio:.1f}× faster; the target is {TARGET_RATIO}×")
    sys.exit(int(ratio < TARGET_RATIO))


if __name__ == "__main__":
    main()
