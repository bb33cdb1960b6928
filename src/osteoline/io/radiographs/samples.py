"""The bundled synthetic hand, and two real films that download on request."""

from dataclasses import dataclass
from pathlib import Path

from osteoline.core.errors import OsteolineError
from osteoline.core.radiograph import Radiograph
from osteoline.io.radiographs.reading import read

SYNTHETIC_HAND = Path(__file__).parents[2] / "sample_data" / "synthetic_hand.dcm"


@dataclass(frozen=True)
class RemoteSample:
    file: str
    url: str
    sha256: str
    credit: str

    def read(self) -> Radiograph:
        """The film, from the user's cache or else from the network."""
        import pooch

        try:
            path = pooch.retrieve(
                self.url, f"sha256:{self.sha256}", self.file, pooch.os_cache("osteoline")
            )
        except OSError as error:
            raise OsteolineError(
                f"could not download {self.file}: you seem to be offline, or {self.url} is"
                " unreachable. The synthetic hand works without a network."
            ) from error
        except ValueError as error:
            raise OsteolineError(
                f"the download of {self.file} does not match its checksum"
            ) from error
        return read(path)


ADULT_HAND = RemoteSample(
    "IMG0000030.jpg",
    "https://raw.githubusercontent.com/nguyenducmanh-itus/WeakMedSAM/"
    "4ad96658c8a4124e651f106bed0a23392729beff/data/FracAtlas/images/Non_fractured/IMG0000030.jpg",
    "e9682d73c67d2479fdd190fe6e33fdd3a2de625ac6ce300d3660c11ed129df9a",
    "FracAtlas, Abedeen et al. 2023, CC BY 4.0",
)
ADVANCED_RA = RemoteSample(
    "wikimedia_advanced.jpg",
    "https://raw.githubusercontent.com/thiagotrajano-arch/MEDICINA-TT/"
    "3f624f3defdd5ed14bc2c24fe3bc2a621e706b3c/public/img/clinicas/artrite-reumatoide-rx-maos.jpg",
    "052b4ef8a555a539b13aed3f46d4f5e5af229fcf0a58a9c9cc2f1d1c510a968e",
    "Bernd Brägelmann and Martin Steinhoff, Wikimedia Commons, CC BY 3.0",
)
