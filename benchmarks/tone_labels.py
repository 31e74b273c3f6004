"""How often the tones read from characters are those in AISHELL-3's own pinyin.

python -m benchmarks.tone_labels AISHELL3
"""

import argparse
from collections import Counter
from pathlib import Path

from dbnivec import files
from dbnivec.tone.text import syllables


def compare(lines: list[str], spoken: bool) -> tuple[int, Counter[str], int]:
    """Syllables compared, the disagreements, and prompts whose syllables do not pair up."""
    count, unpaired = 0, 0
    disputed: Counter[str] = Counter()
    for line in lines:
        _, *tokens = line.split()
        try:
            ours = syllables("".join(tokens[0::2]), spoken)
            pairs = list(zip(ours, syllables(" ".join(tokens[1::2])), strict=True))
        except ValueError:
            unpaired += 1
            continue
        count += len(pairs)
        disputed.update(f"{a} as tone {b.tone}" for a, b in pairs if a.tone != b.tone)
    return count, disputed, unpaired


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds train/content.txt and test/content.txt")
    parser.add_argument("--without", metavar="CHARACTER", help="leave out prompts that hold it")
    args = parser.parse_args()
    paths = sorted(args.corpus.glob("*/content.txt"))
    lines = [line for path in paths for line in files.read_text(path).splitlines()]
    lines = [line for line in lines if not (args.without and args.without in line)]
    if not lines:
        parser.error(f"{args.corpus} holds no prompts in */content.txt")
    for name, spoken in (("spoken", True), ("dictionary", False)):
        count, disputed, unpaired = compare(lines, spoken)
        share = 1 - disputed.total() / count
        print(f"{name} tones: {share:.1%} of {count} agree; {unpaired} prompts unpaired")
        for case, times in disputed.most_common(3):
            print(f"  the corpus has our {case}: {times} times")


if __name__ == "__main__":
    main()
