"""Finding augmented copies, such as Kaldi's `sp0.9-ID` and `ID-reverb`, and their sources."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.streams import is_command

# A tag is a word of an id, between hyphens or underscores, that names an augmentation.
SURE_TAG = re.compile(r"(sp|speed|tp|tempo|vp|vol|volume|pitch|vtlp)\d\.\d+|rvb\d*")
# These could also be a topic, a date or a revision, so the corpus must bear them out.
LIKELY_TAG = re.compile(r"(rev|reverb|noise|noisy|music|babble|aug|augmented|corrupted|vol)\d*")
# Kaldi's recipes put these on the unchanged audio.
UNCHANGED_TAG = re.compile(r"[a-z]+1\.0+|(rev|rvb|reverb)0")


def find_copies(
    sets: Sequence[Sequence[Utterance]], utt2uniq: Mapping[str, str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The source of each copy, which need not be in the corpus; and each id's true speaker.

    A set that holds nothing but copies, as a noisy test set does, has one stand for each source.
    """
    utterances = {each.id: each for group in sets for each in group}
    tags = _tags(utterances)
    links = dict(_renamed(utterances)) | {k: v for k, v in utt2uniq.items() if k != v}
    untagged = {key.replace("_", "-"): key for key in utterances if not tags & _words(key)}
    families = defaultdict(list)
    for key in utterances:
        root = _followed(key, links)
        if tags & _words(root):
            root = _without(tags, root)
            root = _followed(untagged.get(root.replace("_", "-"), root), links)
        families[root].append(key)

    def changes(key: str) -> int:
        return sum(not UNCHANGED_TAG.fullmatch(tag) for tag in tags & _words(key))

    for root, family in families.items():
        family.sort(key=lambda key: (key != root, changes(key), len(key), key))
    speakers = _speakers(utterances, families, tags)
    originals = {
        key
        for root, (key, *_) in families.items()
        if key == root or (tags & _words(key) and not changes(key))
    }
    with_originals = {speakers[key] for key in originals}
    bare = {u.id for group in sets if originals.isdisjoint(u.id for u in group) for u in group}
    sources: dict[str, str] = {}
    for root, (first, *others) in families.items():
        only_renamed = not changes(first) and speakers[first] not in with_originals
        if first in originals or first in bare or only_renamed:
            sources |= dict.fromkeys(others, first)
        else:
            sources |= dict.fromkeys([first, *others], root)
    return sources, speakers


def _words(name: str) -> set[str]:
    return set(re.split("[-_]", name))


def _without(tags: set[str], name: str) -> str:
    words = re.findall("(^|[-_])([^-_]*)", name)
    return "".join(mark + word for mark, word in words if word not in tags).lstrip("-_") or name


def _tags(utterances: Mapping[str, Utterance]) -> set[str]:
    """The sure tags, and the likely ones that also mark a speaker or a second form of an id."""
    words = {word for key in utterances for word in _words(key)}
    tags = set(filter(SURE_TAG.fullmatch, words))
    known = tags | set(filter(LIKELY_TAG.fullmatch, words))
    bare_ids = {_without(tags, key).replace("_", "-") for key in utterances} if known else set()
    for key, each in utterances.items():
        if found := known & _words(key) - tags:
            if _without(known, key).replace("_", "-") in bare_ids:
                tags |= found
            elif _words(each.speaker) - known:
                tags |= found & _words(each.speaker)
    return tags


def _renamed(utterances: Mapping[str, Utterance]) -> Iterator[tuple[str, str]]:
    """Copies under a prefix or suffix of the user's choice, each with its source.

    Either the speaker has the same affix, or the audio is a pipe that starts from the source's.
    """
    affixes = {}
    for key, each in utterances.items():
        for mark in re.finditer("[-_]", key):
            head, tail = key[: mark.start()], key[mark.end() :]
            for prefix, rest, suffix in ((head + mark[0], tail, ""), ("", head, mark[0] + tail)):
                source = utterances.get(rest)
                if source and (source.label, source.text) == (each.label, each.text):
                    if each.speaker == prefix + source.speaker + suffix:
                        affixes[each.speaker] = prefix, suffix
                    elif _is_piped_from(each.wav or "", source.wav or ""):
                        yield key, rest
    for key, each in utterances.items():
        if each.speaker in affixes:
            prefix, suffix = affixes[each.speaker]
            yield key, key.removeprefix(prefix).removesuffix(suffix)


def _is_piped_from(entry: str, source: str) -> bool:
    return is_command(entry) and source not in ("", entry) and source in entry


def _followed(key: str, links: Mapping[str, str]) -> str:
    """The source of a copy of a copy. Of a circle, its first id."""
    chain = [key]
    while (key := links.get(key, key)) not in chain:
        chain.append(key)
    return min(chain[chain.index(key) :])


def _speakers(
    utterances: Mapping[str, Utterance], families: Mapping[str, list[str]], tags: set[str]
) -> dict[str, str]:
    """A copy without its source goes with those copies of its speaker that have theirs."""
    named = {key: each.speaker for key, each in utterances.items()}
    true = {named[key]: named[root] for root in families if root in named for key in families[root]}
    true |= {named[root]: named[root] for root in families if root in named}
    speakers: dict[str, str] = {}
    for family in families.values():
        name = true.get(named[family[0]], named[family[0]])
        speakers |= dict.fromkeys(family, _without(tags, name) if tags & _words(name) else name)
    return speakers
