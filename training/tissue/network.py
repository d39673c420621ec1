"""The segmenter's architecture, with one output for each kind of tissue."""

from torch import Tensor, nn

from solewatch.analysis.tissue import Kind
from training.segmenter.network import DECODED_CHANNELS, EncoderDecoder, Segmenter


class TissueMapper(EncoderDecoder):
    """Starts as a copy of a segmenter, so that tissue photos never shape the wound's outline."""

    def __init__(self, segmenter: Segmenter | None = None) -> None:
        super().__init__(pretrained=False)
        self.kinds = nn.Conv2d(DECODED_CHANNELS, len(Kind), 3, padding=1)
        if segmenter:
            self.load_state_dict(segmenter.state_dict(), strict=False)

    def forward(self, rgb: Tensor) -> Tensor:
        logits: Tensor = self.kinds(self.features(rgb)[0])
        return logits.float()
