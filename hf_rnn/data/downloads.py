"""Where public data comes from: the folder that `HF_RNN_DATA` names, or else the network."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError, first_line, listing

DATA_VARIABLE = "HF_RNN_DATA"


class Download(NamedTuple):
    url: str
    sha256: str


_LEXICON = (
    "https://raw.githubusercontent.com/jeffreybreen/twitter-sentiment-analysis-tutorial-201107/"
    "08a269765a6b/data/opinion-lexicon-English/"
)
DOWNLOADS = {
    "sst": Download(
        "https://nlp.stanford.edu/sentiment/trainDevTestTrees_PTB.zip",
        "5c613a4f673fc74097d523a2c83f38e0cc462984d847b82c7aaf36b01cbbbfcc",
    ),
    "movie_rationales": Download(
        "https://www.eraserbenchmark.com/zipped/movies.tar.gz",
        "66e18d4e6c9df9e9f5544572b0bfe92a39673f74ecbfc3859b46cedb2f5b2dee",
    ),
    "scws": Download(
        "https://raw.githubusercontent.com/benathi/word2gm/56bda7d964b2/"
        "evaluation_data/ehuang_sim_wcontext/SCWS/ratings.txt",
        "b371cee6142e6be9fad9129a2b6cc7e3b945b7bc931b355051043fb438c16000",
    ),
    "wic": Download(
        "https://pilehvar.github.io/wic/package/WiC_dataset.zip",
        "f1a2fb67d903c5b9b1180f1035d4228f7c0254e8f5f868d556235457046bd4b2",
    ),
    "positive-words.txt": Download(
        _LEXICON + "positive-words.txt",
        "9f643e85bcd7eb32e680f05df3d87fdd3277d6626122b3efec94f3ee3790b596",
    ),
    "negative-words.txt": Download(
        _LEXICON + "negative-words.txt",
        "3ea4023739aa62bef92b6d1b4c2310735b1e7826f8a615fba6c3a83a36c1ee26",
    ),
}


def local_copy(relative: str) -> Path | None:
    """A path under `HF_RNN_DATA`, or None if that is not set."""
    if not (root := os.environ.get(DATA_VARIABLE)):
        return None
    path = Path(root, relative)
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Put it there, or unset {DATA_VARIABLE} to download it."
        )
    return path


def download(name: str) -> Path:
    """A verified, cached copy of one of `DOWNLOADS`: the file, or an archive's unpacked folder."""
    import pooch
    from huggingface_hub import cached_assets_path

    url, sha256 = DOWNLOADS[name]
    folder = cached_assets_path("hf_rnn", "data", sha256[:16])
    unpack = {".zip": pooch.Unzip, ".gz": pooch.Untar}.get(Path(url).suffix)
    try:
        pooch.retrieve(
            url, f"sha256:{sha256}", name, folder, unpack and unpack(extract_dir="unpacked")
        )
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"Could not download {url} ({cause}). Try again, or set {DATA_VARIABLE} to a "
            "local copy."
        ) from error
    return folder / ("unpacked" if unpack else name)


def hub_dataset(repo_id: str, subset: str | None = None) -> Any:
    import datasets

    try:
        return datasets.load_dataset(repo_id, subset)
    except Exception as error:  # The Hub, the network and the files each fail in their own way.
        # `datasets` lists the configurations when none is named, or one that is not there.
        if subsets := re.search(r"(?:available configs|Available): \[(.+?)\]", str(error)):
            names = listing(subsets[1].replace("'", "").split(", "), 30)
            raise InputError(f"Choose a part of {repo_id} with --subset: {names}.") from error
        raise InputError(
            f"{repo_id} is not a file here, and could not be loaded as a Hub dataset: "
            f"{first_line(error)}"
        ) from error
