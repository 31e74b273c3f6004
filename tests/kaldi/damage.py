"""Feeds cut and corrupted files to every reader under a memory cap. Run by test_damage.py."""

import resource
import struct
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import kaldiio
import numpy as np

from dbnivec import audio
from dbnivec.errors import InputError
from dbnivec.kaldi import tables
from dbnivec.kaldi.waves import recording_loaders
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import Extractor
from dbnivec.storage import kaldi_models
from tests.kaldi.tools import chord, save, write

HEADROOM = 200 * 2**20
TRIALS = 150  # of each kind of damage, for each file
SIZES = [-1, 0, 1, 10**4, 10**6, 10**7, 10**8, 10**9, 2**31 - 1]


def archives(rng):
    """Each sound file with its reader, which returns a list of (key, array)."""
    matrices = {key: rng.random((9, 3), np.float32).round(1) for key in "ab"}
    kinds = {
        "matrix": (matrices, tables.read_matrices),
        "double": ({"a": rng.random((3, 3))}, tables.read_matrices),
        "vector": ({key: rng.random(5, np.float32) for key in "ab"}, tables.read_vectors),
        "integers": ({key: np.arange(100, 105) for key in "ab"}, tables.read_int_vectors),
        "sparse": (matrices, partial(tables.read_posteriors, num_components=3)),
    }
    for name, (arrays, read) in kinds.items():
        for form in ("", ",t"):
            write(f"ark{form}:{name}{form}", arrays, name == "sparse")
            yield Path(name + form), read
    for method in (2, 3, 5):
        kaldiio.save_ark(f"compressed{method}", matrices, compression_method=method)
        yield Path(f"compressed{method}"), tables.read_matrices
    Path("waves").write_bytes(b"a " + audio.encode_wav(np.arange(40), 16000))
    yield Path("waves"), lambda p: [(k, load().mono()) for k, load in recording_loaders(p)]


def models(rng):
    means, variances = rng.normal(size=(2, 3)), rng.uniform(1, 2, (2, 3))
    full = variances[:, :, None] * np.eye(3) + 0.1
    for binary in (True, False):
        for name, spreads in (("dubm", variances), ("ubm", full)):
            gmm = Gmm(np.ones(2) / 2, means, spreads)
            kaldi_models.write_ubm(f"{name}{binary}", gmm, binary)
            yield Path(f"{name}{binary}"), lambda p: [("", kaldi_models.read_ubm(p).means)]
        extractor = Extractor(means, full, rng.normal(size=(2, 3, 2)))
        kaldi_models.write_extractor(f"ie{binary}", extractor, binary)
        yield Path(f"ie{binary}"), lambda p: [("", kaldi_models.read_extractor(p).t)]


def sounds():
    for name, subtype in (("a.wav", "PCM_16"), ("b.wav", "FLOAT"), ("c.flac", "PCM_16")):
        path = save(name, chord(seconds=0.002), subtype=subtype)
        yield path, lambda p: [("", audio.read(p).samples)]


def corrupted(data, rng):
    data, at = bytearray(data), rng.integers(len(data))
    match rng.integers(4):
        case 0:
            data[at] = rng.integers(256)
        case 1:
            data[at] ^= 1 << rng.integers(8)
        case 2:
            del data[at : at + rng.integers(1, 9)]
        case _:
            size = data.find(b"\4", at) + 1 or at  # sizes follow this byte
            data[size : size + 4] = struct.pack("<i", rng.choice(SIZES))
    return data


def attempt(read, data, outcomes):
    Path("damaged").unlink(missing_ok=True)  # overwriting would make ext4 wait for the disk
    Path("damaged").write_bytes(data)
    try:
        entries = list(read(Path("damaged")))
    except InputError as error:
        assert str(error).startswith("damaged: ") and "\n" not in str(error), error
        outcomes["refused"] += 1
        return []
    outcomes["read"] += 1
    return entries


def main():
    rng, outcomes = np.random.default_rng(0), Counter()
    files = [*archives(rng), *models(rng), *sounds()]
    sound = {path: dict(read(path)) for path, read in files}
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + HEADROOM,) * 2)
    warnings.simplefilter("error")
    for path, read in files:
        data = path.read_bytes()
        for length in rng.permutation(len(data))[:TRIALS]:
            for key, array in attempt(read, data[:length], outcomes):
                assert np.array_equal(array, sound[path][key]), (path, length)
        for _ in range(TRIALS):  # without checksums, a changed value can pass for data
            attempt(read, corrupted(data, rng), outcomes)
    print(outcomes["read"], outcomes["refused"])


if __name__ == "__main__":
    main()
