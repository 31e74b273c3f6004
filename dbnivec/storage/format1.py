"""Reading format 1, that of dbnivec 0.1.0. It has no checksum.

An object there is its `class` and its `fields`, as the source then named them. What the source then
held as constants is written out here, and must never follow a change of today's defaults.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

HEADER = "tree"
LARGEST_VALUE = 1e15  # far above any parameter, and below two in five random floats

_PITCH = {
    "min_f0": 50.0,
    "max_f0": 600.0,
    "octave_cost": 0.06,
    "glide_cost": 10.0,
    "jump_cost": 1.4,
    "range_cost": 0.3,
}
_VOICE = {
    "version": 1,
    "framing": {
        "sample_frequency": 16000.0,
        "allow_downsample": True,
        "allow_upsample": True,
        "frame_length": 32.0,
        "frame_shift": 10.0,
        "snip_edges": True,
        "dither": 0.0,
        "remove_dc_offset": True,
        "preemphasis_coefficient": 0.97,
        "window_type": "povey",
        "blackman_coeff": 0.42,
        "num_mel_bins": 48,
        "low_freq": 60.0,
        "high_freq": 7600.0,
        "num_ceps": 48,
        "cepstral_lifter": 0.0,
        "use_energy": False,
        "raw_energy": True,
        "energy_floor": 0.0,
    },
    "pitch": _PITCH,
    "reference_f0": 150.0,
    "voicing_threshold": 0.5,
    "margin": 15,
    "speech_floor": 1e-2,
    "band_floor": 1e-4,
    "noise_floor": 3e-3,
    "channel_cepstra": 8,
}
_FUNCTIONALS = {
    "version": 1,
    "quantiles": [0.02, 0.25, 0.5, 0.75, 0.98],
    "lags": [2, 5, 10, 20],
    "half_cycles": [1, 2, 3, 4],
}
_SPEECH_CHECK = {"pitch": _PITCH, "voicing_threshold": 0.5, "peak_seconds": 0.15}

# The keys that each class gains. The two papers each had a Recogniser and a Classifier.
_ADDED: dict[str, dict[str, Any]] = {
    "emotion.Recogniser": {
        "speech_check": _SPEECH_CHECK,
        "long_seconds": 10.0,
        "window_seconds": 4.0,
    },
    "emotion.Classifier": {"classes": []},
    "IvectorSystem": {
        "frontend": {
            "drop_silence": False,  # and so the numbers have no effect
            "subtract_mean": False,
            "click_length": 40.0,
            "level_length": 150.0,
            "vowel_range": 10.0,
            "vowel_reach": 250.0,
            "speech_range": 30.0,
        }
    },
    "SupervectorSvm": {"relevance": 4.0},
    "BestSystem": {
        "constants": {
            "version": 1,
            "voice": _VOICE,
            "functionals": _FUNCTIONALS,
            "fusion_weights": [0.9, 0.4, 0.4],
            "svm_smoothing": 0.5,
        }
    },
    "tone.Recogniser": {"speech_check": _SPEECH_CHECK},
    "Aligner": {
        "constants": {
            "version": 1,
            "speech_range": 4.0,
            "energy_range": 10.0,
            "silence_penalty": 10.0,
            "penalty_range": 7.0,
            "prior_frames": 30,
        }
    },
    "Articulation": {
        "first_context": list(range(-6, 7, 3)),
        "second_context": list(range(-15, 16, 3)),
    },
    "SvmSystem": {
        "prosody": {
            "version": 1,
            "longest_gap": 20,
            "baseline_reach": 150,
            "pitch_unit": 0.4,
            "energy_unit": 3.0,
            "ridge": 0.06,
        }
    },
    "ContourModel": {
        "constants": {
            "version": 1,
            "longest_pause": 0.5,
            "reference_duration": 0.22,
            "reference_f0": 160.0,
            "energy_range": 10.0,
            "cepstrum_unit": 20.0,
        }
    },
}
_RENAMED = {"usual_cepstrum": "mean_cepstrum", "fusion": "transform"}
_SYSTEMS = {"ivector", "dbn", "best", "pretrained", "p_svm", "pa_svm", "dbn_svm"}


def migrate(tree: Any) -> Any:
    """The same model's tree in format 2."""
    if tree["class"] == "LinearSvm":  # functionals.svm, or the final.svm of `pretrained`
        tree = {"class": "Classifier", "fields": {"centre": None, "svm": tree}}
    return _migrate(tree)


def _migrate(node: Any) -> Any:
    if isinstance(node, list):
        return [_migrate(each) for each in node]
    if not isinstance(node, dict) or "tensor" in node:
        return node
    name, fields = node["class"], node["fields"]
    if name in ("Recogniser", "Classifier"):
        name = f"emotion.{name}" if fields.keys() & {"systems", "centre"} else f"tone.{name}"
    parts = {_RENAMED.get(key, key): _migrate(part) for key, part in fields.items()}
    return parts | _ADDED.get(name, {})


def check_values(tensors: dict[str, np.ndarray]) -> None:
    """Raises ValueError at what overwritten bytes tend to leave: NaN, huge values and zeros."""
    for name, values in tensors.items():
        is_scale = name.endswith(("variances", "deviation", "deviations")) and values.ndim < 3
        in_range = float(abs(values).max(initial=0)) < LARGEST_VALUE
        if not in_range or (is_scale and values.min() <= 0):
            raise ValueError(name)


def may_describe(about: dict[str, Any], weights: Path) -> bool:
    """Whether a bundle's model.json agrees with its weights, in all that both hold."""
    try:
        with safe_open(weights, "np") as file:
            model = migrate(json.loads(file.metadata()[HEADER]))
        held = [_system_name(each) for each in model.get("systems") or [model["system"]]]
        named = re.sub(r"_(top|smooth)\d+", "", about.get("system", "")).split("+")
        if named != held and set(named) <= _SYSTEMS:  # any other name is the user's own
            return False
        settings = about.get("settings", {})
        shared = {"mfcc", "pitch", "tones"} & settings.keys() & model.keys()
        return all(settings[key] == model[key] for key in shared)
    except (SafetensorError, AttributeError, LookupError, TypeError, ValueError):
        return False


def _system_name(system: dict[str, Any]) -> str:
    if "posterior_model" in system:
        return "dbn" if "dbn" in system["posterior_model"] else "ivector"
    if "articulation" in system:
        plain = "pa_svm" if system["articulation"] else "p_svm"
        return "dbn_svm" if system["classifier"]["transform"] else plain
    return "pretrained" if "encoder" in system else "best"
