import pickle
import struct
import tracemalloc
from pathlib import Path

import kaldiio
import numpy as np
import pytest

from dbnivec.errors import InputError
from dbnivec.kaldi.tables import (
    MatrixTable,
    TableWriter,
    read_int_vectors,
    read_matrices,
    read_posteriors,
    read_vectors,
)
from tests.kaldi.tools import largest_difference, refused, shell, write

TEN_ROWS = np.arange(200, dtype=np.float32).reshape(10, 20)


def matrices(rng, dtype=np.float32):
    shapes = [(0, 0), (1, 1), (1, 9), (3000, 7), *rng.integers(1, 40, (6, 2))]
    return {f"m{i}": rng.normal(size=shape).astype(dtype) for i, shape in enumerate(shapes)}


def vectors(rng, dtype=np.float32):
    return {f"语{n}": rng.normal(size=n).astype(dtype) for n in (0, 1, 7, 3000)}


def integers(rng):
    return {f"i{n}": rng.integers(-(2**31), 2**31, n, np.int32) for n in (0, 1, 7, 3000)}


def posteriors(rng):
    shares = [(0, 1), (1, 1), (5, 0), (40, 0.1), (40, 1), (900, 0.5)]
    return {
        f"p{i}": (rng.random((frames, 6)) * (rng.random((frames, 6)) < share)).astype(np.float32)
        for i, (frames, share) in enumerate(shares)
    }


KINDS = {
    "matrix": (matrices, read_matrices, "copy-matrix"),
    "double matrix": (lambda rng: matrices(rng, np.float64), read_matrices, "copy-matrix"),
    "vector": (vectors, read_vectors, "copy-vector"),
    "double vector": (lambda rng: vectors(rng, np.float64), read_vectors, "copy-vector"),
    "integers": (integers, read_int_vectors, "copy-int-vector"),
    "sparse": (posteriors, lambda table: read_posteriors(table, 6), "copy-post"),
}


@pytest.mark.parametrize("form", ["", ",t"])
@pytest.mark.parametrize("kind", KINDS)
def test_round_trip(kind, form):
    make, read, _ = KINDS[kind]
    for seed in range(3):
        arrays = make(np.random.default_rng(seed))
        write(f"ark,scp{form}:a.ark,a.scp", arrays, kind == "sparse")
        allowed = 1e-6 if form and "double" in kind else 0  # text is read as float32
        for table in ("ark:a.ark", "scp:a.scp", "ark,s,cs:cat a.ark |"):
            assert largest_difference(read(table), arrays) <= allowed


@pytest.mark.parametrize("form", ["", ",t"])
@pytest.mark.parametrize("kind", KINDS)
def test_kaldi_reads_what_we_write_and_we_read_what_it_writes(kaldi, kind, form):
    make, read, copy = KINDS[kind]
    arrays = make(np.random.default_rng(0))
    write(f"ark,scp{form}:a.ark,a.scp", arrays, kind == "sparse")
    write(f"ark{form}:| gzip -c > a.gz", arrays, kind == "sparse")
    shell(f"{copy} scp:a.scp ark,scp{form}:b.ark,b.scp")
    shell(f"{copy} 'ark:gunzip -c a.gz |' 'ark{form}:| gzip -c > b.gz'")
    for table in ("scp:b.scp", "ark:gunzip -c b.gz |"):
        assert largest_difference(read(table), arrays) < 2e-6


def test_kaldiio_reads_what_we_write():
    arrays = matrices(np.random.default_rng(0))
    write(Path("a.ark"), arrays)
    assert largest_difference(kaldiio.load_scp("a.scp").items(), arrays) == 0


def test_float_double_and_all_compressed_forms_in_one_ark(kaldi):
    rng = np.random.default_rng(0)
    write("ark:plain", {"float": TEN_ROWS, "double": rng.normal(size=(4, 3))})
    write("ark:a", {"long": rng.normal(size=(50, 13)), "short": rng.normal(size=(8, 13))})
    write("ark:b", {"bytes": rng.normal(size=(20, 5)), "empty": np.zeros((0, 0))})
    shell("""{ cat plain; copy-feats --compress=true ark:a ark:-
               copy-feats --compress=true --compression-method=5 ark:b ark:-; } > all.ark""")
    assert all(tag in Path("all.ark").read_bytes() for tag in (b"DM ", b"CM ", b"CM2 ", b"CM3 "))
    shell("copy-feats ark:all.ark ark:expanded", check=False)  # it trips after its own empty one
    ours = dict(read_matrices("ark:all.ark"))
    assert list(ours) == ["float", "double", "long", "short", "bytes", "empty"]
    assert largest_difference(ours, read_matrices("ark:expanded")) < 1e-5


def test_posteriors_with_zero_denormal_and_repeated_entries(kaldi):
    rng = np.random.default_rng(0)
    weights = [0.0, 0.0, 1e-44, 3e-45, 1e-37, 0.25, 1.0]
    expected, lines = {}, []
    for key in map(str, range(60)):
        expected[key] = np.zeros((rng.integers(1, 30), 4), np.float32)
        line = key
        for row in expected[key]:
            pairs = [(rng.integers(4), rng.choice(weights)) for _ in range(rng.integers(5))]
            line += " [" + "".join(f" {index} {weight}" for index, weight in pairs) + " ]"
            for index, weight in pairs:
                row[index] += weight
        lines.append(line)
    Path("text").write_text("\n".join(lines) + "\n")
    for table in ("ark:text", "ark:copy-post ark:text ark:- |"):
        assert largest_difference(read_posteriors(table, 4), expected) < 1e-7


@pytest.mark.parametrize("form", ["", ",t"])
def test_posteriors_may_be_dense_but_must_fit_the_model(form):
    arrays = posteriors(np.random.default_rng(0))
    write(f"ark{form}:dense", arrays)
    write(f"ark{form}:sparse", arrays, sparse=True)
    assert largest_difference(read_posteriors("ark:dense", 6), arrays) == 0
    refused(read_posteriors("ark:dense", 4), "p1: expected posteriors of 4 components, found 6")
    refused(read_posteriors("ark:sparse", 4), "p1: expected components 0 to 3, found 0 to 5")


def with_range(span):
    write(Path("a.ark"), {"a": TEN_ROWS})
    Path("b.scp").write_text(Path("a.scp").read_text().strip() + span + "\n")
    return "scp:b.scp"


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ("[3:5]", TEN_ROWS[3:6]),
        ("[3:5,0:12]", TEN_ROWS[3:6, :13]),
        ("[:,2:3]", TEN_ROWS[:, 2:4]),
        ("[3:12]", TEN_ROWS[3:]),
    ],
)
def test_scp_ranges(span, expected):
    assert largest_difference(read_matrices(with_range(span)), {"a": expected}) == 0


@pytest.mark.parametrize("span", ["[3:50]", "[3:13]", "[5:3]", "[0:1,0:20]", "[-1:2]", "[]"])
def test_ranges_that_kaldi_refuses_are_refused(span):
    refused(read_matrices(with_range(span)), r"b\.scp: a: .*does not fit an entry of size 10 x 20")


def test_the_range_allowance_is_kaldis(kaldi):
    assert shell(f"copy-feats {with_range('[3:12]')} ark:-  >/dev/null").returncode == 0
    assert shell(f"copy-feats {with_range('[3:13]')} ark:- >/dev/null", check=False).returncode


def test_a_text_vector_that_starts_with_an_integer_is_floats():
    Path("a").write_text("a [ 0 0.5 1 ]\r\n\r\nb\t[ 1e-3 -inf ]")
    (_, a), (_, b) = read_vectors("ark:a")
    assert a.dtype == np.float32 and a.tolist() == [0, 0.5, 1] and b[1] == -np.inf


@pytest.mark.parametrize("form", ["", ",t"])
def test_the_wrong_type_says_what_was_expected_and_found(form):
    write(f"ark{form}:v", {"a": TEN_ROWS[0]})
    write(f"ark{form}:m", {"a": TEN_ROWS})
    write(f"ark{form}:i", {"a": np.arange(5)})
    write(f"ark{form}:p", {"a": TEN_ROWS}, sparse=True)
    refused(read_matrices("ark:v"), "^v: a: expected a matrix, found a vector")
    refused(read_vectors("ark:m"), "^m: a: expected a vector, found a matrix")
    refused(read_matrices("ark:p"), "^p: a: expected a matrix, found .*Posterior")
    refused(read_int_vectors("ark:p"), "^p: a: expected integers, found")
    refused(read_posteriors("ark:i", 20), "^i: a: expected a Posterior, found")


def test_a_cut_ark_is_refused_unless_permissive(capsys):
    write(Path("a.ark"), {"a": TEN_ROWS, "b": TEN_ROWS})
    Path("a.ark").write_bytes(Path("a.ark").read_bytes()[:-100])
    for kind in ("ark", "scp"):
        refused(read_matrices(f"{kind}:a.{kind}"), "b: .*cut short: expected 800 bytes, found 700")
        assert list(dict(read_matrices(f"{kind},p:a.{kind}"))) == ["a"]
        assert "skipped" in capsys.readouterr().err


def test_a_pickle_is_refused_unread():
    class Marker:
        def __reduce__(self):
            return Path.touch, (Path("unpickled"),)

    Path("a").write_bytes(b"a PKL" + pickle.dumps(Marker()))
    refused(read_matrices("ark:a"), "found a pickle")
    for table in (read_vectors("ark:a"), read_int_vectors("ark:a"), read_posteriors("ark:a", 2)):
        refused(table, "^a: a: expected")
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("table", ["ark:a", "ark:cat a |"])
@pytest.mark.parametrize("rows", [10**9, 10**7, -1])
def test_a_header_that_claims_too_much_allocates_nothing(table, rows):
    Path("a").write_bytes(b"a \0BFM " + struct.pack("<bibi", 4, rows, 4, 39) + bytes(999))
    tracemalloc.start()
    refused(read_matrices(table), "outside the limits|cut short")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_a_large_matrix_comes_through_a_pipe():
    arrays = {"a": np.random.default_rng(0).random((110_000, 40), np.float32), "b": TEN_ROWS}
    write("ark:a", arrays)
    assert largest_difference(read_matrices("ark:cat a |"), arrays) == 0


def test_one_id_twice_is_refused():
    write(Path("a.ark"), {"a": TEN_ROWS})
    refused(read_matrices("ark:cat a.ark a.ark |"), "a: this id stands twice")
    refused(read_matrices("scp:cat a.scp a.scp |"), ":2: a is already on line 1")
    with pytest.raises(InputError, match="also in"):
        MatrixTable(Path("a.scp"), Path("a.scp"))


def test_a_failed_write_leaves_the_old_table_and_nothing_else(tmp_path):
    write(Path("a.ark"), {"old": TEN_ROWS})
    with pytest.raises(InputError, match="cannot be an id"), TableWriter(Path("a.ark")) as writer:
        writer.write("new", TEN_ROWS)
        assert list(MatrixTable(Path("a.scp"))) == ["old"]
        writer.write("two words", TEN_ROWS)
    assert list(dict(read_matrices(Path("a.ark")))) == ["old"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.ark", "a.scp"]


def test_a_path_may_hold_any_character(tmp_path):
    folder = tmp_path / 'it\'s "a" $(touch ran), 语音 | b:3'
    write(folder / "a[0:1].ark", {"a": TEN_ROWS, "b": -TEN_ROWS})
    table = MatrixTable(folder / "a[0:1].scp")
    assert (table["b"] == -TEN_ROWS).all() and "a" in table and "c" not in table
    assert not Path("ran").exists()


def test_failed_pipes_are_refused_with_their_own_words():
    write("ark:a", {"a": TEN_ROWS})
    refused(read_matrices("ark:cat a; echo disk on fire >&2; exit 3 |"), r"3 \(disk on fire\)")
    refused(read_matrices("ark:no-such-tool | cat |"), "no-such-tool: command not found")
    with pytest.raises(InputError, match=r"status 4 \(full\)"):
        write("ark:| echo full >&2; exit 4", {"a": np.zeros((9000, 40))})


def test_a_pipes_warnings_are_passed_on_and_its_failure_never_hides_ours(capsys):
    write("ark:| cat > a; echo careful >&2", {"a": TEN_ROWS})
    assert len(list(read_matrices("ark:echo mind >&2; cat a |"))) == 1
    assert capsys.readouterr().err == "careful\nmind\n"
    refused(read_vectors("ark:cat a; yes |"), "expected a vector")
    with pytest.raises(InputError, match="cannot be an id"):
        write("ark:| cat > b; exit 1", {"two words": TEN_ROWS})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("a.ark", "write it as ark:FILE"),
        ("ark,q:a", "`q` is not supported"),
        ("ark:missing", "missing: No such file"),
        ("ark:a.gz", "gunzip"),
    ],
)
def test_mistyped_specifiers(table, cause):
    write("ark:| gzip > a.gz", {"a": TEN_ROWS})
    with pytest.raises(InputError, match=cause):
        list(read_matrices(table))


def test_an_scp_of_short_and_long_entries_in_any_order():
    rng = np.random.default_rng(0)
    sizes = rng.choice([0, 3, 40, 1000, 1100, 5000], 300)
    vectors = {f"u{n}": rng.random(size, np.float32) for n, size in enumerate(sizes)}
    kaldiio.save_ark("x.ark", vectors, scp="x.scp")
    lines = Path("x.scp").read_text().splitlines(keepends=True)
    for order in (lines, lines[::-1], lines[::2], rng.permutation(lines)):
        Path("x.scp").write_text("".join(order))
        found = dict(read_vectors("scp:x.scp"))
        assert list(found) == [line.split()[0] for line in order]
        assert all(np.array_equal(found[key], vectors[key]) for key in found)
