"""The search, on made-up scores of a speech whose every frame is known."""

import numpy as np
import pytest

from dbnivec.tone import anchors
from dbnivec.tone.aligner import LEAST_ADVANTAGE
from dbnivec.tone.alignment import Matcher, Tolerance, is_spoken
from dbnivec.tone.search import GARBAGE, PAUSE, states_of
from dbnivec.tone.text.pinyin import inventory

SYLLABLES = [each for each in inventory().values() if each.initial]


def random_text(count, seed):
    return [SYLLABLES[k] for k in np.random.default_rng(seed).integers(len(SYLLABLES), size=count)]


def listen(said, misheard=0.0, margin=0.5):
    """A Matcher, and the true spans. In a share of the syllables another one scores best."""
    rng, states, rivals, spans = np.random.default_rng(0), [], [], []
    for number, (each, other) in enumerate(zip(said, random_text(len(said), 99), strict=True)):
        pause = 2 * PAUSE * (number % 10 == 0)
        own, rival = (np.repeat(states_of(x), 3).tolist() for x in (each, other))
        spans.append(np.array([0, len(own)]) + len(states) + len(pause))
        states += sorted(pause) + own
        rivals += sorted(pause) + (rival if rng.random() < misheard else own)
    scores = np.full((len(states), GARBAGE), -7, np.float32)
    scores[range(len(states)), states] = -margin
    scores[range(len(states)), rivals] = 0
    parts = [slice(at, min(at + 1960, len(states))) for at in range(0, len(states), 1960)]
    return Matcher(parts, scores.__getitem__, Tolerance(scale=1.0)), np.array(spans)


def test_the_syllables_are_found_without_a_text_even_if_they_repeat():
    matcher, spans = listen([*random_text(12, 0), *random_text(1, 1) * 3])
    np.testing.assert_array_equal(matcher.heard.spans, spans)


def test_one_syllable_replaced_dropped_or_added():
    said, other = random_text(9, 0), random_text(1, 1)
    matcher, spans = listen(said)
    right = matcher.match(said)
    assert right.spans.tolist() == spans.tolist() and right.fit == pytest.approx(1)
    assert not right.doubtful.any() and not len(right.untranscribed)

    replaced = matcher.match([*said[:4], *other, *said[5:]])
    assert np.flatnonzero(replaced.doubtful).tolist() == [4] and is_spoken(replaced.spans).all()
    np.testing.assert_array_equal(np.delete(replaced.spans, 4, 0), np.delete(spans, 4, 0))

    dropped = matcher.match([*said[:4], *said[5:]])
    assert dropped.untranscribed.tolist() == [spans[4].tolist()] and not dropped.doubtful.any()

    added = matcher.match([*said[:4], *other, *said[4:]])
    assert np.flatnonzero(~is_spoken(added.spans)).tolist() == [4] and added.doubtful.sum() == 1
    assert not (replaced.is_foreign or dropped.is_foreign or added.is_foreign)


@pytest.mark.parametrize(("said", "written"), [(9, 9), (9, 2), (2, 9), (400, 20), (400, 400)])
def test_another_text_is_foreign(said, written):
    assert listen(random_text(said, 0))[0].match(random_text(written, 1)).is_foreign


def test_a_text_that_fits_badly_still_beats_its_shuffles_if_it_is_the_right_one():
    said = random_text(9, 0)
    matcher, _ = listen(said, misheard=1, margin=2)
    assert matcher.match(said).is_foreign
    assert matcher.advantage(said) > LEAST_ADVANTAGE > matcher.advantage(random_text(9, 1))


@pytest.mark.parametrize("said", [1, 2])
def test_a_wrong_word_is_only_doubtful(said):
    found = listen(random_text(said, 0))[0].match(random_text(1, 1))
    assert not found.is_foreign and found.doubtful.all() and is_spoken(found.spans).all()


def test_pages_that_are_not_spoken_or_not_written_derail_nothing():
    said = random_text(1500, 0)
    matcher, spans = listen(said, misheard=0.4)
    found = matcher.match([*said[:200], *said[600:1000], *random_text(500, 1), *said[1000:]])
    assert np.flatnonzero(~is_spoken(found.spans)).tolist() == list(range(600, 1100))
    np.testing.assert_array_equal(found.spans[is_spoken(found.spans)], spans[np.r_[:200, 600:1500]])
    assert found.untranscribed.tolist() == [[spans[200, 0], spans[599, 1]]]
    assert not found.is_foreign


def test_a_sentence_that_is_said_again_and_again():
    said = random_text(7, 0) * 60
    matcher, spans = listen(said, misheard=0.4)
    np.testing.assert_array_equal(matcher.match(said).spans, spans)


@pytest.mark.parametrize(("seed", "limit"), [(0, anchors.SMALL), (1, anchors.LARGE)])
def test_no_piece_grows_with_the_recording_whatever_the_text(seed, limit):
    heard, text = listen(random_text(1500, 0), misheard=0.4)[0].heard, random_text(1500, seed)
    sizes = np.array([[x.stop - x.start for x in piece] for piece in anchors.pieces(heard, text)])
    assert sizes.sum(axis=0).tolist() == [len(heard.states), 1500]
    assert sizes.min() >= 0 and sizes.prod(axis=1).max() <= limit
