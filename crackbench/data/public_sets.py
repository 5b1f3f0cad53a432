"""The public datasets that can be fetched, each at a fixed commit."""

import re
from dataclasses import dataclass

GITHUB_FILES = "https://raw.githubusercontent.com"
_GITHUB_ZIP = re.compile(r"https://github\.com/(.+)/archive/(\w+)\.zip")


@dataclass(frozen=True)
class PublicSet:
    """A dataset that ``crackbench data fetch`` can download.

    >>> walls = PublicSet(
    ...     "walls", "https://example.org/walls.zip", "Example", "CC0", (("images", "masks"),)
    ... )

    Attributes:
        name: What ``data fetch`` takes.
        url: A zip file that does not change, such as that of a fixed commit.
        credit: Its authors, as they ask to be cited.
        terms: Its licence, or other terms of use.
        folders: The folders of photos and of their labels, in pairs. Photos that show no crack
            have ``None`` for their labels.
        within: The folder of the archive that holds those.
        sha256: The file's checksum. The zips that GitHub packs on request have no lasting one.
        crack_value: What ``--crack-value`` must be, if the labels hold more than the crack.
    """

    name: str
    url: str
    credit: str
    terms: str
    folders: tuple[tuple[str, str | None], ...]
    within: str = ""
    sha256: str | None = None
    crack_value: str | None = None

    @property
    def files_url(self) -> str | None:
        """Where its files can be had one by one, if ``url`` is a whole repository on GitHub."""
        if not (found := _GITHUB_ZIP.fullmatch(self.url)):
            return None
        return "/".join(filter(None, (GITHUB_FILES, *found.groups(), self.within)))

    @property
    def description(self) -> str:
        """Its credit and terms, as ``crackbench plugins`` lists them."""
        return f"By {self.credit}. Terms: {self.terms}"

    @property
    def notice(self) -> str:
        """What a user is told before using it."""
        return f"{self.name} is by {self.credit}. Terms: {self.terms}."


def _github(repository: str, commit: str) -> str:
    return f"https://github.com/{repository}/archive/{commit}.zip"


_SUPERVISELY = _github(
    "supervisely-ecosystem/cracks-synthetic-dataset", "e9779cb3ef89fa6d271e7f1abe9383855422a836"
)
PUBLIC_SETS = {
    public.name: public
    for public in (
        PublicSet(
            "crackforest",
            _github("cuilimeng/CrackForest-dataset", "ed57c2d96754e6c7d105805cd29aeeb3a799f267"),
            credit="Shi, Cui, Qi, Meng and Chen, IEEE Trans. Intell. Transp. Syst. 17 (2016)",
            terms="non-commercial research only",
            folders=(("image", "groundTruth"),),
        ),
        PublicSet(
            "crackmap",
            _github("ikatsamenis/CrackMap", "bd8fbd7789993cf278e6118836071f2ed32acffd"),
            credit="the authors of github.com/ikatsamenis/CrackMap",
            terms="none stated",
            folders=(("images", "masks"),),
        ),
        PublicSet(
            "deepcrack",
            f"{GITHUB_FILES}/yhlleo/DeepCrack/"
            "8202a60701068645c883ed68b95fd3f30914d90c/dataset/DeepCrack.zip",
            credit="Liu, Yao, Lu, Xie and Li, Neurocomputing 338 (2019)",
            terms="non-commercial research and education only",
            folders=(("train_img", "train_lab"), ("test_img", "test_lab")),
            # The authors give none. This is the one that several who downloaded the file report.
            sha256="ec3fc2bee3b71c2cc3c74739cbc51c97b77f78193d08ce3dda0e16d7d41bf585",
        ),
        PublicSet(
            "facades",
            _github(
                "a-hwang/building-facade-segmentation", "fdf532443d1c83547218bfbfce8fece3ab848c21"
            ),
            credit="the authors of github.com/a-hwang/building-facade-segmentation",
            terms="CC BY 4.0, according to its Roboflow export",
            folders=(("train", None), ("valid", None), ("test", None)),
        ),
        PublicSet(
            "marble",
            _github(
                "MachineLearningVisionRG/mcs-dataset", "5499cca02e1e67ba3776b23f7f3883ab0ccbce76"
            ),
            credit="Vrochidou et al., Electronics 11 (2022), with photos by Rastogi",
            terms="CC BY 4.0. The photos' own terms are unchecked",
            folders=(("images", "masks"),),
            within="dataset",
        ),
        PublicSet(
            "masonry",
            _github(
                "dimitrisdais/crack_detection_CNN_masonry",
                "83c371c70a27852f22ab3386269c6058a203ef38",
            ),
            credit="Dais, Bal, Smyrou and Sarhosis, Automation in Construction 125 (2021)",
            terms="GPL-3.0",
            folders=(("crack_detection_224_images", "crack_detection_224_masks"),),
            within="dataset",
        ),
        PublicSet(
            "plaster",
            _SUPERVISELY,
            credit="Supervisely (2023)",
            terms="CC BY 4.0",
            folders=(("img", "ann"),),
            within="project/validation",
        ),
        PublicSet(
            "textures",
            _SUPERVISELY,
            credit="Supervisely (2023)",
            terms="CC BY 4.0",
            folders=(("img", "ann"),),
            within="project/source_synthetic",
        ),
        PublicSet(
            "uav75",
            _github("ben-z-original/uav75", "eb552d046fe50b3325e89644aa9ae75e7bc7cbcc"),
            credit="Benz, Debus, Ha and Rodehorst, IVCNZ (2019)",
            terms="GPL-3.0",
            folders=(("train_img", "train_lab"), ("val_img", "val_lab"), ("test_img", "test_lab")),
            crack_value="255",
        ),
    )
}
