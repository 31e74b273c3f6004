"""Finding the recordings below a folder."""

import os
from pathlib import Path

HEADERLESS = {".pcm", ".raw"}  # 16 kHz, 16 bits, mono, little-endian
_SOUND = (
    ".wav .wave .rf64 .w64 .flac .mp3 .mp2 .mpga .ogg .oga .opus .spx .aif .aiff .aifc .sph .nist "
    ".wv1 .wv2 .au .caf .m4a .m4b .aac .weba .mka .wma .amr .awb .3ga .ac3 .wv .ape"
)
_VIDEO = ".mp4 .m4v .mov .3gp .3gpp .3g2 .webm .mkv .avi .wmv .flv .ogv .mpg .mpeg .ts .mts .m2ts"
SUFFIXES = {*_SOUND.split(), *_VIDEO.split(), *HEADERLESS}


def find_audio(folder: Path) -> list[Path]:
    """The audio and video files below `folder`, sorted, without hidden ones such as `._*`."""
    return walk(folder)[0]


def walk(folder: Path) -> tuple[list[Path], dict[Path, str]]:
    """What `find_audio` finds, and the kind of each file or folder that it passes over."""
    found, skipped, visited = [], dict[Path, str](), set()

    def unreadable(error: OSError) -> None:
        skipped[Path(error.filename)] = "unreadable"

    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:  # a link that leads back up
            folders.clear()
            continue
        visited.add(here.resolve())
        skipped |= {here / name: "hidden" for name in folders + names if name.startswith(".")}
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for path in (here / name for name in names if not name.startswith(".")):
            if path.suffix.lower() in SUFFIXES:
                found.append(path)
            else:
                skipped[path] = path.suffix.lower() or "without a suffix"
    return sorted(found), skipped
