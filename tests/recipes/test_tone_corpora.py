"""Generated trees in each corpus's layout, through their recipes."""

from itertools import product

import pytest

from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.archives import read_sidecar
from tests.recipes.mandarin import SENTENCES, SYLLABLES, TINY, pinyin, record
from tests.recipes.running import results, rows, run

SETS = ("train", "dev", "test")
TAKES = list(product(enumerate(SETS, 1), enumerate(SENTENCES, 1)))


def run_through(recipe, tmp_path, *options):
    """Two speakers train and one is scored, better than by chance."""
    (tmp_path / "tiny.toml").write_text(TINY)
    options += ("--corpus", tmp_path / "corpus", "--config", tmp_path / "tiny.toml", "--nj", 1)
    run(recipe, tmp_path / "work", "--systems", "p_svm", *options)
    found = results(tmp_path / "work")
    assert found["scored"] == SYLLABLES
    assert found["systems"]["p_svm"]["wa"] > 60
    assert len(read_list(tmp_path / "work/data/train/spk2utt")) == 2
    return rows(tmp_path / "work/exp/p_svm/predictions.tsv")


def test_863_as_headerless_files_with_gb18030_prompts(tmp_path):
    for (speaker, _), (number, sentence) in TAKES:
        record(tmp_path / f"corpus/男/M5{speaker}/a{number:03d}.WAV", sentence, speaker, False)
    prompts = "".join(f"A{number} {text}\r\n" for number, text in enumerate(SENTENCES, 1))
    (tmp_path / "prompts.txt").write_text(prompts, "gb18030")
    (tmp_path / "test").write_text("M53\n")
    options = "--prompts", tmp_path / "prompts.txt", "--test-speakers", tmp_path / "test"
    assert run_through("863", tmp_path, *options, "--headerless", "true")[0]["id"] == "M53-a001-000"


def test_aishell1_lists_audio_without_a_transcript(tmp_path):
    root, lines = tmp_path / "corpus/data_aishell", []
    for (speaker, name), (number, sentence) in TAKES:
        key = f"BAC009S000{speaker}W012{number}"
        record(root / f"wav/{name}/S000{speaker}/{key}.wav", sentence, speaker)
        lines.append(f"{key} {sentence}  \n")
    record(root / "wav/train/S0001/BAC009S0001W0999.wav", "妈", 1)
    (root / "transcript").mkdir()
    (root / "transcript/aishell_transcript_v0.8.txt").write_text("".join(lines), "utf-8")
    references = {row["id"]: row["reference"] for row in run_through("aishell", tmp_path)}
    assert references["S0003-BAC009S0003W0124-000"] == "2"  # 你 好: sandhi crosses the space
    skipped = rows(tmp_path / "work/exp/skipped.tsv")
    assert skipped == [{"id": "BAC009S0001W0999", "reason": "no transcript"}]


def test_thchs30_takes_the_corpus_own_pinyin(tmp_path):
    root = tmp_path / "corpus/data_thchs30"
    for (speaker, name), (number, sentence) in TAKES:
        file = f"A1{speaker}_{number}.wav"
        record(root / "data" / file, sentence, speaker)
        own = pinyin(sentence).replace("cha2", "cha3")
        (root / "data" / f"{file}.trn").write_text(f"{sentence}\n{own}\nm a1\n", "utf-8")
        (root / name).mkdir(exist_ok=True)
        (root / name / file).symlink_to(f"../data/{file}")
        (root / name / f"{file}.trn").write_text(f"../data/{file}.trn\n")
    references = {row["id"]: row["reference"] for row in run_through("thchs30", tmp_path)}
    assert references["A13_1-007"] == "3"


def test_aishell3_is_dealt_into_speaker_folds(tmp_path):
    for name, speaker in product(("train", "test"), (1, 2)):
        key = f"SSB000{speaker}000{len(name)}"
        record(tmp_path / f"corpus/{name}/wav/SSB000{speaker}/{key}.wav", "你好", speaker)
        with (tmp_path / f"corpus/{name}/content.txt").open("a", encoding="utf-8") as file:
            file.write(f"{key}.wav\t你 ni2 好 hao3\n")
    run("aishell", tmp_path / "work", "--corpus", tmp_path / "corpus", "--stop-stage", 1)
    assert list(read_list(tmp_path / "work/exp/utt2fold").values()) == ["fold1"] * 2 + ["fold2"] * 2
    assert read_list(tmp_path / "work/data/all/text")["SSB00010004"] == "你 ni2 好 hao3"


def test_common_voice_with_more_columns_quotes_and_a_missing_clip(tmp_path):
    for speaker, name in enumerate(SETS):
        record(tmp_path / f"corpus/clips/clip{speaker}.wav", "你好", speaker)
        lines = [
            f'{str(speaker) * 128}\t{stem}.mp3\t7\t"你好\t' for stem in (f"clip{speaker}", "x")
        ]
        text = "\n".join(["client_id\tpath\tsentence_id\tsentence\taccents", *lines, ""])
        (tmp_path / f"corpus/{name}.tsv").write_text(text, "utf-8")
    run("commonvoice_zh", tmp_path / "work", "--corpus", tmp_path / "corpus", "--stop-stage", 1)
    assert read_list(tmp_path / "work/data/test/text") == {"2" * 16 + "-clip2": '"你好'}
    assert len(read_list(tmp_path / "work/data/train/text")) == 2
    assert (
        list(read_sidecar(tmp_path / "work/exp/utt2fold")["skipped"].values()) == ["no audio"] * 3
    )


@pytest.mark.parametrize("recipe", ["863", "aishell", "thchs30", "commonvoice_zh"])
def test_a_folder_of_another_kind_is_refused(tmp_path, recipe):
    assert ": error: " in run(recipe, tmp_path / "work", "--corpus", tmp_path, ok=False)
