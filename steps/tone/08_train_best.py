#!/usr/bin/env python3
"""For `best`: train networks on the syllables' contours, and on those of perturbed audio."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dbnivec.evaluation.plots import curves
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.mfcc import mfcc as compute_mfcc
from dbnivec.features.pitch import PitchSettings
from dbnivec.features.pitch import pitch as track_pitch
from dbnivec.kaldi.datadir import read_waves
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.data import read_utterances, reads_audio
from dbnivec.pipeline.step import CHANNEL, DEVICE, SEED, configured, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.best.augment import HIGH_VOICE, jitter, perturb_audio, register
from dbnivec.tone.best.contours import Contours, sample_contours
from dbnivec.tone.best.model import BestSettings, train_contour_model
from dbnivec.tone.frontend import frame_seconds
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import read_labels, reads_labels


@step()
def main(
    data: Path = reads_audio(),
    labels: Path = reads_labels(),
    mfcc: Path = reads("an scp of MFCCs"),
    pitch: Path = reads("an scp of voicing and F0"),
    spans: Path = reads("an scp of the syllables' spans"),
    model: Path = writes("final.net"),
    channel: int | None = CHANNEL,
    settings: BestSettings = configured(Settings, "best"),
    framing: MfccSettings = configured(Settings, "mfcc"),
    tracking: PitchSettings = configured(Settings, "pitch"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    texts, tables = read_labels(labels), [Table(scp) for scp in (mfcc, pitch, spans)]
    rate, shift = int(framing.sample_frequency), frame_seconds(framing)
    rng = np.random.default_rng(seed)

    def versions(key: str, samples: np.ndarray) -> Iterator[Contours]:
        """The contours as recorded, and then from each perturbed copy of the audio."""
        cepstra, track, own = (table[key] for table in tables)
        own = own[[each.tone is not None for each in texts[key]]].astype(int)
        recorded = sample_contours(cepstra, track, own, shift)
        yield recorded.as_float16()
        is_high = bool((register(recorded) > HIGH_VOICE).any())
        padded = np.pad(samples, (0, framing.window_size))  # so that a faster copy has a frame
        for _ in range(settings.copies):
            copy, speed = perturb_audio(padded, rate, is_high, rng)
            track, moved = track_pitch(copy, framing, tracking), jitter(own / speed, rng)
            # Durations stay as spoken: a higher voice is no faster.
            contours = sample_contours(compute_mfcc(copy, framing), track, moved, shift * speed)
            yield contours.as_float16()

    waves = read_waves([each for each in read_utterances(data) if each.id in texts], rate, channel)
    found = {each.id: list(versions(each.id, samples)) for each, samples in waves}
    syllables = [each for key in found for each in texts[key] if each.tone is not None]
    copies = [Contours.joined(copy) for copy in zip(*found.values(), strict=True)]
    del found
    networks, losses = train_contour_model(copies, syllables, shift, settings, seed, device)
    store.save(model, networks)
    write_sidecar(model, plots=[curves("The networks of best", "epoch", "loss", losses)])
