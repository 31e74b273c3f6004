"""What every decoder says of a bad file."""

from dbnivec.errors import InputError


class NotAudio(InputError):
    """Bytes in which a decoder finds no sound."""


def cut_short(name: str, found: float, stated: float, unit: str) -> InputError:
    return InputError(f"{name}: cut short, {found} of {stated} {unit}; copy it again")


def not_audio(name: str, cause: str) -> NotAudio:
    return NotAudio(
        f"{name}: not audio that can be decoded ({cause}); copy it again, or convert it to WAV"
    )
