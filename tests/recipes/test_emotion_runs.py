"""Whole runs: nothing leaks, awkward corpora get their due, and Kaldi users can step in."""

import shutil

import numpy as np
import pytest
import soundfile

from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.kaldi.tables import TableWriter, read_matrices, read_vectors
from dbnivec.pipeline.synthesis import vowel
from tests.recipes.running import dbnivec, predictions, results, rows, run, write_csv


def test_with_shuffled_labels_every_system_is_near_chance(voices, tmp_path, tiny):
    labels = np.random.default_rng(0).permutation([label for *_, label in voices])
    corpus = write_csv(
        tmp_path / "c.csv", [(*v[:2], x) for v, x in zip(voices, labels, strict=True)]
    )
    run("emotion_csv", tmp_path, "--corpus", corpus, "--config", tiny, "--folds", 2)
    scores = [system["ua"] for system in results(tmp_path)["systems"].values()]
    assert len(scores) == 13
    assert 14 < min(scores) <= max(scores) < 36  # 25, within 3.5 standard errors


def test_a_label_that_only_names_the_speaker_is_not_learnt(tmp_path, tiny):
    """Each of 48 speakers has a timbre that a model would know again, and an arbitrary label."""
    rng, lines = np.random.default_rng(0), []
    for speaker in range(48):
        formants, pitch = rng.uniform(300, 3500, 3), rng.uniform(90, 250)
        for take in range(4):
            samples = vowel(np.full(4000, pitch), formants) + rng.normal(0, 0.05, 4000)
            soundfile.write(path := tmp_path / f"{speaker}_{take}.wav", samples / 10, 16000)
            lines.append((path, f"s{speaker:02d}", "abcd"[speaker // 6 % 4]))
    options = "--config", tiny, "--set", "detector.enabled=false"  # these are steady vowels
    options += "--systems", "ivector+dbn_top2_smooth2"
    run("emotion_csv", tmp_path, "--corpus", write_csv(tmp_path / "c.csv", lines), *options)
    assert max(system["ua"] for system in results(tmp_path)["systems"].values()) < 45


def test_an_awkward_corpus_in_an_awkward_folder(voices, tmp_path, tiny):
    folder = tmp_path / "my 'JOB' $(touch x) |语音, \"a\""
    folder.mkdir()
    lines = [(shutil.copy(path, folder), speaker, label) for path, speaker, label in voices[::4]]
    lines = [(path.rpartition("/")[2], speaker, label) for path, speaker, label in lines]
    noise = np.random.default_rng(0).normal(0, 0.1, 8000)
    for name, samples in {"short": noise[:99], "silent": 0 * noise, "hiss": noise}.items():
        soundfile.write(folder / f"{name}.wav", samples, 16000)
        lines.append((f"{name}.wav", "mute", "sad"))
    shutil.copy(voices[0][0], folder / "twin; touch x |.wav")
    lines.append(("twin; touch x |.wav", "voice2", "rare"))
    corpus, work = write_csv(folder / "c.csv", lines), folder / "work"
    output = run(
        "emotion_csv", work, "--corpus", corpus, "--config", tiny, "--systems", "dbn_smooth2"
    )
    assert "1 waveform(s) stand on both sides" in output
    trained = [read_list(work / f"data/folds/fold{n}/train/utt2label") for n in (2, 4)]  # voice1, 3
    assert ["rare" in labels.values() for labels in trained] == [False, True]
    assert "49 utterances scored and 3 utterances skipped" in output
    reasons = [row["reason"] for row in rows(work / "exp/skipped.tsv")]
    assert reasons == ["no speech", "no speech", "digital silence"]
    assert results(work)["systems"]["dbn_smooth2"]["ua"] > 45
    dbnivec("validate-data-dir", work / "data/all")
    assert "nan" not in (work / "exp/dbn_smooth2/predictions.tsv").read_text()


def test_all_bad_audio_is_named_before_any_training(voices, tmp_path):
    (tmp_path / "cut.wav").write_bytes(voices[0][0].read_bytes()[:3000])
    (tmp_path / "text.wav").write_text("hello")
    lines = [*voices[::8], ("cut.wav", "voice1", "sad"), ("text.wav", "voice2", "sad")]
    output = run(
        "emotion_csv", tmp_path, "--corpus", write_csv(tmp_path / "c.csv", lines), ok=False
    )
    assert "cut.wav: cut short" in output
    assert "text.wav: not audio" in output
    assert not (tmp_path / "exp/ubm").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--systems", "dbn_top"], "there is no system dbn_top"),
        (["--stage", 3], "stage 1's output data/all/utt2spk is missing"),
        (["--cmd", "nowhere.pl"], "there is no launcher"),
        (["--nj", 0], "--nj: must be at least 1"),
    ],
)
def test_mistaken_options(options, message, small, tmp_path):
    assert message in run("emotion_csv", tmp_path, *small, *options, ok=False)


def test_a_speaker_on_both_sides_is_refused(small, voices, tmp_path):
    other = write_csv(tmp_path / "other.csv", voices[1::16])
    assert "in both" in run("emotion_csv", tmp_path, *small, "--test-corpus", other, ok=False)


def test_a_diverging_rbm_stops_the_run(small, tiny, tmp_path):
    tiny.write_text(tiny.read_text().replace("epochs = 1}", "learning_rate = 1000}"))
    output = run("emotion_csv", tmp_path, *small, "--systems", "dbn", ok=False)
    assert "layer 1" in output
    assert "epoch" in output
    assert not list(tmp_path.glob("exp/pretrain/*/final.rbms"))


def test_another_corpus_is_scored_on_the_common_classes(voices, tmp_path, tiny):
    train = write_csv(tmp_path / "a.csv", [v for v in voices[:144:2] if v[2] != "happy"])
    test = write_csv(tmp_path / "b.csv", [v for v in voices[144:] if v[2] != "neutral"])
    tiny.write_text("speaker_normalisation = true" + tiny.read_text())
    options = ["--corpus", train, "--test-corpus", test, "--config", tiny, "--seed", "0,1"]
    output = run("emotion_csv", tmp_path, *options, "--systems", "ivector")
    assert "With per-speaker normalisation" in output
    assert results(tmp_path)["classes"] == {"angry": 12, "sad": 12}
    assert list(results(tmp_path)["systems"]["ivector"]["seeds"]) == ["0", "1"]
    frames = np.concatenate([x for _, x in read_matrices(tmp_path / "data/test/feats.scp")])
    np.testing.assert_allclose([frames.mean(0), frames.std(0) - 1], 0, atol=1e-3)


def test_starting_from_outside_features_vad_and_posteriors(small, tiny, tmp_path):
    plain = "--set", "frontend.drop_silence=false", "--set", "frontend.subtract_mean=false"
    run("emotion_csv", tmp_path / "first", *small, *plain, "--stop-stage", 2)
    data = shutil.copytree(tmp_path / "first/data/all", tmp_path / "given")
    (data / "wav.scp").unlink()
    with (
        TableWriter(data / "feats.ark") as feats,
        TableWriter(data / "vad.ark") as vad,
        TableWriter(data / "post.ark") as posteriors,
    ):
        for key, frames in read_matrices(tmp_path / "first/data/all/feats.scp"):
            feats.write(key, frames[:, :7])
            vad.write(key, (np.arange(len(frames)) >= 10).astype(np.float32))
            posteriors.write_sparse(key, np.eye(3)[frames[10:, 2:5].argmax(1)])
    options = ["--systems", "ivector,external", "--posteriors", data / "post.scp"]
    run("emodb", tmp_path, "--corpus", data, "--config", tiny, *options, "--num-posteriors", 3)
    assert min(system["ua"] for system in results(tmp_path)["systems"].values()) > 60
    assert next(read_matrices(tmp_path / "exp/external/fold1/stats_test.scp"))[1].shape == (3, 8)


def test_outside_posteriors_may_cover_the_silence_that_we_drop(small, tmp_path):
    run("emotion_csv", tmp_path, *small, "--systems", "ivector", "--stop-stage", 2)
    wavs, feats = f"scp:{tmp_path}/data/all/wav.scp", f"ark:{tmp_path}/ours.ark"
    options = "--deltas", "--drop-silence", "--subtract-mean", "--shape-share=0.5"
    dbnivec("compute-mfcc", *options, wavs, feats)
    recipes = dict(read_matrices(tmp_path / "exp/mfcc/feats.scp"))
    np.testing.assert_equal(dict(read_matrices(feats)), recipes)

    dbnivec("compute-mfcc", wavs, feats)
    with TableWriter(tmp_path / "post.ark") as writer:
        for key, frames in read_matrices(feats):
            assert len(frames) > len(recipes[key])
            writer.write_sparse(key, np.eye(2)[np.int32(frames[:, 1] > np.median(frames[:, 1]))])
    options = *small, "--systems", "external", "--posteriors", tmp_path / "post.ark"
    assert "give --num-posteriors" in run("emotion_csv", tmp_path, *options, ok=False)
    run("emotion_csv", tmp_path, *options, "--num-posteriors", 2)
    for key, stats in read_matrices(tmp_path / "exp/external/fold1/stats_test.scp"):
        assert stats[:, 0].sum() == len(recipes[key])


def test_a_data_dir_with_pipes_and_segments_gives_the_files_result(small, tiny, tmp_path):
    run("emotion_csv", tmp_path / "files", *small, "--systems", "ivector")
    data = shutil.copytree(tmp_path / "files/data/all", tmp_path / "given")
    (data / "feats.scp").unlink()
    waves = {key: soundfile.read(path)[0] for key, path in read_list(data / "wav.scp").items()}
    ends = np.cumsum([len(each) for each in waves.values()]) / 16000
    soundfile.write(data / "long.flac", np.concatenate(list(waves.values())), 16000)
    write_list(data / "wav.scp", {"long": f"echo >> {data}/reads; cat {data}/long.flac |"})
    spans = zip(waves, [0, *ends], ends, strict=False)
    write_list(data / "segments", {key: f"long {start} {end}" for key, start, end in spans})
    run("emodb", tmp_path / "cut", "--corpus", data, "--config", tiny, "--systems", "ivector")
    assert predictions(tmp_path / "cut") == predictions(tmp_path / "files")
    assert (data / "reads").read_text() == "\n" * 2  # for all features, and all the report's clips


def test_the_table_tools_give_the_recipes_ivectors(small, tmp_path):
    run("emotion_csv", tmp_path, *small, "--systems", "dbn", "--cleanup", "false")
    fold, feats = tmp_path / "exp/dbn/fold1", f"scp:{tmp_path}/exp/mfcc/fold1/test.scp"
    post, out = f"ark:{tmp_path}/post.ark", f"ark:{tmp_path}/ivectors.ark"
    dbnivec("compute-posteriors", fold / "final.dbn", feats, post)
    dbnivec("extract-ivectors", fold / "final.ie", feats, post, out)
    assert (tmp_path / "post.ark").read_bytes() == (fold / "posteriors_test.ark").read_bytes()
    ours, theirs = dict(read_vectors(fold / "ivectors_test.scp")), dict(read_vectors(out))
    np.testing.assert_allclose([*ours.values()], [theirs[key] for key in ours], atol=1e-3)
