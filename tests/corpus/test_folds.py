"""Folds, own folds, and the augmented copies that must not cross them."""

import random
from dataclasses import replace

import pytest

from dbnivec.corpus.folds import assign_folds, deal_speakers, fold_parts
from dbnivec.corpus.listing import Corpus, join_for_testing, tidied
from dbnivec.corpus.spreadsheet import read_spreadsheet
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance


def spoken(*speakers):
    return [
        Utterance(f"{name}-u{n}", name, f"/{name}{n}.wav", label="sad")
        for name in speakers
        for n in (1, 2)
    ]


def copied(utterances, key, speaker):
    return [
        replace(u, id=key.format(u.id), speaker=speaker.format(u.speaker), wav=f"sox {u.wav} - |")
        for u in utterances
    ]


def parts(corpus, scheme=None):
    corpus = tidied(corpus, "label")
    return fold_parts(corpus.everything, assign_folds(corpus, scheme), corpus.sources)


def held_out(corpus, scheme=None):
    found = parts(corpus, scheme).items()
    return {
        f: "".join(sorted({u.speaker for u in us})) for (f, part), us in found if part == "test"
    }


def with_folds(*names, **fields):
    utterances = spoken(*"abcd"[: len(names)])
    folds = {u.id: names["abcd".index(u.speaker)] for u in utterances}
    return Corpus("list", utterances, folds=folds, **fields)


def test_speakers_are_dealt():
    assert len(set(deal_speakers(f"s{n}" for n in range(10)).values())) == 10
    corpus = Corpus("list", spoken(*"mlkjihgfedcba"))
    assert held_out(corpus)["fold1"] == "agm"
    assert held_out(corpus, "2") == {"fold1": "acegikm", "fold2": "bdfhjl"}
    assert len(held_out(corpus, "speaker")) == 13
    for scheme in ("1", "14", "sessions", "-2"):
        with pytest.raises(InputError, match=f"--folds {scheme}: "):
            assign_folds(corpus, scheme)
    with pytest.raises(InputError, match="1 speaker"):
        assign_folds(Corpus("list", spoken("alone")))


def test_an_own_split_is_one_fold_unless_others_are_asked_for():
    corpus = Corpus("list", spoken("a", "b"), spoken("c"))
    assert held_out(corpus) == {"test": "c"}
    assert held_out(corpus, "2") == {"fold1": "ac", "fold2": "b"}
    assert parts(corpus)["all", "train"] == spoken(*"abc")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("1", "01", "2.0", "Fold 3"), {"fold1": "ab", "fold2": "c", "fold3": "d"}),
        (("A", "a", "0"), {"foldA": "ab", "fold0": "c"}),
        (("all", "x_seed1", "../y"), {"foldall": "a", "foldx-seed1": "b", "fold-y": "c"}),
        (("train", "-1", "fold1", "fold2"), {"fold1": "c", "fold2": "d"}),
        (("Train", "dev", "test"), {"test": "c"}),
    ],
)
def test_own_folds_win_and_get_safe_names(names, expected):
    assert held_out(with_folds(*names), "speaker") == expected


def test_sessions():
    sessions = {u.id: "1" if u.speaker in "ab" else "2" for u in spoken(*"abcd")}
    corpus = Corpus("list", spoken(*"abcd"), columns={"session": sessions})
    assert held_out(corpus, "session") == {"fold1": "ab", "fold2": "cd"}
    assert len(held_out(corpus)) == 4
    sessions["a-u2"] = "2"
    with pytest.raises(InputError, match=r"speaker a is in both fold1 \(a-u1\) and fold2 \(a-u2"):
        assign_folds(corpus, "session")
    with pytest.raises(InputError, match="a-u1 has no session"):
        assign_folds(replace(corpus, columns={}), "session")


@pytest.mark.parametrize(
    ("corpus", "cause"),
    [
        (with_folds("1", "1"), "every speaker is in fold1"),
        (with_folds("a/b", "a:b"), "too alike"),
        (replace(with_folds("1", "2"), utterances=spoken("a", "z")), "z-u1 has no fold"),
        (replace(with_folds("1", "2"), utterances=spoken("a"), test=spoken("b")), "both a split"),
        (Corpus("list", spoken("a"), []), "a split needs both"),
    ],
)
def test_folds_that_cannot_serve(corpus, cause):
    with pytest.raises(InputError, match=cause):
        assign_folds(corpus)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"a-u1": "fold2"}, "speaker a is in both"),
        ({"a-u1": "train"}, "speaker a is in both"),
        ({"a-u1": ""}, "a-u1 has no fold"),
        *(({"a-u1": name, "a-u2": name}, "cannot name") for name in ("all", "f_seed1", "../x")),
    ],
)
def test_an_edited_utt2fold_is_checked(edit, cause):
    utterances = spoken(*"abc")
    with pytest.raises(InputError, match=f"utt2fold: .*{cause}"):
        fold_parts(utterances, assign_folds(Corpus("list", utterances)) | edit, {})


@pytest.mark.parametrize("name", ["3", "3.0", "003"])
def test_a_speaker_of_both_corpora_is_refused_under_any_spelling(name):
    joined = join_for_testing(Corpus("one", spoken("03", "04")), Corpus("two", spoken(name)))
    with pytest.raises(InputError, match=r"is in both train .* and test"):
        assign_folds(joined)


def test_a_test_corpus_overrules_all_folds_and_keeps_the_columns():
    one = with_folds("1", "2", columns={"sex": {"a-u1": "f"}}, remarks=["first"])
    joined = join_for_testing(one, Corpus("two", spoken("z"), columns={"sex": {"z-u1": "m"}}))
    assert held_out(joined, "2") == {"test": "z"}
    assert joined.columns == {"sex": {"a-u1": "f", "z-u1": "m"}}
    assert joined.remarks[0] == "first"


# An id and its speaker, as the scripts of Kaldi, lhotse and their users rename them.
RENAMINGS = [
    ("sp0.9-{}", "sp0.9-{}"),
    ("sp1.1-{}", "{}"),
    ("rev1_{}", "rev1_{}"),
    ("rvb2-{}", "rvb2-{}"),
    ("reverb1-{}", "reverb1-{}"),
    ("{}-reverb", "{}"),
    ("{}-noise", "{}"),
    ("music-{}", "music-{}"),
    ("babble-{}", "{}"),
    ("vol0.5-{}", "vol0.5-{}"),
    ("{}_sp0.9", "{}_sp0.9"),
    ("rev1-sp0.9-{}-music", "rev1-sp0.9-{}"),
    ("gsm_{}", "gsm_{}"),
    ("{}-codec", "{}"),
]


def assert_no_leak(found, originals, copies):
    """`copies` gives the true speaker of each."""
    scored = []
    for fold in {fold for fold, _ in found} - {"all"}:
        scored += found[fold, "test"]
        out = {u.speaker for u in found[fold, "test"]}
        truth = {u.id: u.speaker for u in originals} | copies
        expected = {key: speaker for key, speaker in truth.items() if speaker not in out}
        assert {u.id: u.speaker for u in found[fold, "train"]} == expected
    assert sorted(scored, key=lambda u: u.id) == originals


@pytest.mark.parametrize("seed", range(30))
def test_copies_train_only_beside_their_sources_even_absent_ones(seed):
    rng, every = random.Random(seed), spoken("s_1", "s_2", "s_3")
    renamings = [RENAMINGS[seed % len(RENAMINGS)], *rng.sample(RENAMINGS, 2)]
    pairs = {c: u for how in renamings for c, u in zip(copied(every, *how), every, strict=True)}
    if ("{}-codec", "{}") not in renamings:  # only its source can give this one away
        every.remove(rng.choice(every))
    found = parts(Corpus("list", [*pairs, *every]))
    assert_no_leak(found, every, {copy.id: source.speaker for copy, source in pairs.items()})


def test_utt2uniq_needs_no_telling_names():
    every = spoken(*"abc")
    copies = [replace(u, id=f"x{n}", speaker=f"y{n // 2}", wav="/x") for n, u in enumerate(every)]
    utt2uniq = {copy.id: source.id for copy, source in zip(copies, every, strict=True)}
    truth = {copy: source[0] for copy, source in utt2uniq.items()}
    utt2uniq |= {"x0": "z", "z": "a-u1", "a-u1": "a-u1"}
    found = parts(Corpus("list", every[:-1] + copies, sources=utt2uniq))
    assert_no_leak(found, every[:-1], truth)


@pytest.mark.parametrize("unchanged", ["sp1.0-{}", "rev0_{}"])
def test_the_unchanged_copy_is_scored(unchanged):
    every = spoken(*"ab")
    kept, slow = copied(every, unchanged, unchanged), copied(every, "sp0.9-{}", "sp0.9-{}")
    originals = [replace(copy, speaker=copy.speaker[-1]) for copy in kept]
    assert_no_leak(parts(Corpus("list", slow + kept)), originals, {u.id: u.id[6] for u in slow})


def test_a_corpus_of_nothing_but_copies_scores_one_of_each():
    copies = [u for tag in ("noise-{}", "music-{}") for u in copied(spoken(*"ab"), tag, tag)]
    found = parts(Corpus("list", copies))
    assert [u.id for u in found["fold1", "test"]] == ["music-a-u1", "music-a-u2"]
    assert {u.speaker for u in found["fold1", "train"]} == {"b"}


def test_copies_of_the_test_set_do_not_train():
    slow = copied(spoken(*"abc"), "sp0.9-{}", "sp0.9-{}")
    train, test = tidied(Corpus("one", spoken(*"ab") + slow), "label"), Corpus("two", spoken("c"))
    found = parts(join_for_testing(train, test))
    assert [u.speaker for u in found["test", "train"]] == list("aabbaabb")
    assert found["test", "test"] == spoken("c")
    with pytest.raises(InputError, match="0 test utterances, not counting augmented copies"):
        parts(join_for_testing(Corpus("one", spoken(*"abc")), Corpus("two", slow)))


def test_names_that_only_resemble_copies():
    utterances = spoken("sp1", "sp2", "rev1", "rev2", "1", "11", "noise")
    utterances += copied(spoken("z"), "{}-music", "{}")
    assert tidied(Corpus("list", utterances), "label") == Corpus("list", utterances)
    renamed = {u.id: u.id.upper() + "x" for u in utterances}  # as copy_data_dir.sh leaves it
    assert not tidied(Corpus("list", utterances, sources=renamed), "label").sources


@pytest.mark.parametrize(
    ("file", "speaker"),
    [("sp0.9-{}", "sp0.9-{}"), ("{}_noise", "{}"), ("sp1.1/{}", "{}"), ("{}-aug1", "{}-aug1")],
)
def test_copies_in_a_spreadsheet(file, speaker, tmp_path):
    rows = [(f"clip{n}", name, n) for n, name in enumerate("ab", 1)]
    rows += [(file.format(stem), speaker.format(name), "") for stem, name, _ in rows]
    for stem, *_ in rows:
        (tmp_path / stem).parent.mkdir(exist_ok=True)
        (tmp_path / f"{stem}.wav").touch()
    lines = ["path,speaker,fold,label", *("{}.wav,{},{},sad".format(*row) for row in rows)]
    (tmp_path / "list.csv").write_text("\n".join(lines))
    found = parts(read_spreadsheet(tmp_path / "list.csv", "label"))
    assert [u.wav for u in found["fold1", "test"]] == [str(tmp_path / "clip1.wav")]
    assert [u.speaker for u in found["fold1", "train"]] == ["b", "b"]
