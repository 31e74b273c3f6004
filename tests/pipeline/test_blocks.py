import numpy as np
import pytest

from dbnivec.pipeline import blocks


@pytest.mark.parametrize("memory", [0, 3000, 10**6])
def test_blocks_are_bounded_read_once_and_whole_on_every_pass(memory, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(blocks, "MEMORY_BYTES", memory)
    table = {str(n): np.full((n + 1, 2), n, np.float32) for n in range(40)}
    everything, unread = np.concatenate([*table.values()]), dict(table)
    pairs = blocks.gathered(table, lambda key: (unread.pop(key), -table[key][:, 0]))
    spool = blocks.Spool(pairs, lambda rows, labels: np.column_stack([rows, -labels]))
    next(iter(spool))
    first, second = list(spool), list(spool)
    assert max(block.nbytes for block in first) < 1000 + 1.5 * table["39"].nbytes
    np.testing.assert_array_equal(np.concatenate(first), np.concatenate(second))
    np.testing.assert_array_equal(np.sort(np.concatenate(first), 0), everything[:, [0, 0, 1]])
