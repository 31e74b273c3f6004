"""Fetching a corpus that is published as a zip file."""

import shutil
import tempfile
import zipfile
from http.client import HTTPException
from pathlib import Path
from urllib.request import Request, urlopen

from tqdm import tqdm

from dbnivec.errors import InputError
from dbnivec.version import __version__

TIMEOUT_SECONDS = 60
HEADERS = {"User-Agent": f"dbnivec/{__version__}"}  # Zenodo has refused Python's default


def download_zip(url: str, folder: Path) -> Path:
    """Unpack the archive at `url` as `folder`, unless that is there. It appears whole or not."""
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    print(f"  downloading {url}", flush=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        packed, unpacked = Path(scratch, "corpus.zip"), Path(scratch, "corpus")
        try:
            with (
                urlopen(Request(url, headers=HEADERS), timeout=TIMEOUT_SECONDS) as response,
                tqdm.wrapattr(response, "read", response.length, delay=1) as counted,
                packed.open("wb") as file,
            ):
                shutil.copyfileobj(counted, file)
            with zipfile.ZipFile(packed) as archive:
                archive.extractall(unpacked)
        except (OSError, HTTPException, zipfile.BadZipFile) as error:
            raise InputError(
                f"{url}: could not be fetched whole ({error}); try again, or download and unpack "
                "it yourself and give the folder as --corpus"
            ) from None
        return unpacked.rename(folder)
