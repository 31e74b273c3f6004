import numpy as np

from dbnivec.pipeline import blocks


def test_blocks_are_bounded_and_hold_every_row_each_time(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1000)
    table = {str(n): np.full((n + 1, 2), n, np.float32) for n in range(40)}
    stream = blocks.matrix_blocks(table, table.__getitem__)
    first, second = list(stream), list(stream)
    assert max(block.nbytes for block in first) < 1000 + table["39"].nbytes
    np.testing.assert_array_equal(np.concatenate(first), np.concatenate(second))
    np.testing.assert_array_equal(
        np.sort(np.concatenate(first), 0), np.concatenate([*table.values()])
    )


def test_data_that_fit_one_block_are_read_once():
    reads = []
    stream = blocks.matrix_blocks("abc", lambda key: reads.append(key) or np.ones((1, 1)))
    next(iter(stream))
    assert [len(block) for block in stream] == [3]
    assert sorted(reads) == ["a", "b", "c"]
