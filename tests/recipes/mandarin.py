"""A few sentences of synthetic Mandarin, for corpora in any layout."""

import numpy as np

from dbnivec.audio import SAMPLE_RATE, encode_wav
from dbnivec.tone.synthesis import speak
from dbnivec.tone.text import syllables

SENTENCES = [
    "妈妈 的 大 马 不 喝 茶",
    "爸爸 读 历史 书",
    "弟弟 洗 衣服 呢",
    "你 好 我 是 木 工",
    "他 的 米 不 多",
]
SYLLABLES = 31  # in all of them
TINY = """
aligner = {hmm = {num_iters = 4}}
articulation = {first_hidden = [32], second_hidden = [16]}
pretrain = {hidden = [20, 10], epochs = 2}
finetune = {epochs = 10, batch_size = 8}
"""


def pinyin(sentence):
    return " ".join(map(str, syllables(sentence)))


def record(path, sentence, speaker, header=True):
    """`speaker` is a small number."""
    rng = np.random.default_rng([speaker, len(sentence)])
    samples, _ = speak(syllables(sentence), 110 + 20 * speaker, rng)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        encode_wav(samples, SAMPLE_RATE) if header else samples.astype("<i2").tobytes()
    )
    return path
