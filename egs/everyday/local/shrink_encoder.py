"""Keep the first layers of a Whisper encoder, in 8 bits, to run without torch or a download."""

from pathlib import Path

from dbnivec.features.encoder import load_whisper
from dbnivec.pipeline.step import option, step, writes
from dbnivec.storage import store


@step()
def main(
    encoder: Path = writes("final.encoder"),
    model: str = option("openai/whisper-base", "a name on the model hub, or a folder"),
    layers: int = option(3, "that are kept"),
    first_read: int = option(1, "the embedding is from this layer on, counting from 0"),
) -> None:
    store.save(encoder, load_whisper(model, range(first_read, layers)))
