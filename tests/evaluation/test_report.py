"""report.html, opened from disk in Chromium."""

import shlex
import shutil

import numpy as np
import pytest
import soundfile

from dbnivec.evaluation.listing import MOST_DISAGREEMENTS, MOST_ERRORS
from dbnivec.evaluation.plots import curves
from dbnivec.files import write_json
from tests.evaluation.runs import ODD, made_up_items, scored
from tests.recipes.running import rows

RATE = 16000
OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
PLAYER = "document.getElementById('player')"
RECORDING = np.random.default_rng(0).integers(-3000, 3000, 12 * RATE, np.int16)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs `pip install playwright`")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=OFFLINE.split())


@pytest.fixture
def opened(browser):
    """Opens a report, which must raise no error and ask for nothing but files."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda each: each.url.startswith("file:") or faults.append(each.url))

    def open_report(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert not faults


def table(page, name):
    header, *lines = page.locator(f"#{name} tr:not([hidden])").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return [dict(zip(header, line, strict=True)) for line in lines]


def segments(tmp_path, entry, **columns):
    """Twenty of half a second, from a recording that `entry` makes a wav.scp entry of."""
    soundfile.write(audio := tmp_path / "call #1 100%.wav", RECORDING, RATE)
    starts = 1 + np.arange(20) / 2
    return made_up_items(20, audio=[entry(audio)] * 20, start=starts, end=starts + 0.5, **columns)


def as_sphere(path):
    """Under the same name. No browser decodes it."""
    soundfile.write(path, RECORDING, RATE, "PCM_16", format="NIST")
    return path


def played(page, button):
    """The seconds at which it began and stopped."""
    page.evaluate(f"{PLAYER}.addEventListener('pause', () => window.paused = true)")
    button.click()
    page.wait_for_function("window.paused")
    return page.evaluate(
        f"window.paused = false, [{PLAYER}.played.start(0), {PLAYER}.played.end(0)]"
    )


def test_errors_are_counted_listed_sorted_and_filtered(tmp_path, opened):
    exp = scored(tmp_path, {"ivector": 1, "dbn": 2}, items=made_up_items(age=[9, 10, 100] * 80))
    page = opened(exp)
    page.select_option("#system", "dbn")
    said = rows(exp / "dbn/predictions.tsv")
    wrong = [row for row in said if row["reference"] != row["hypothesis"]]
    wrong.sort(key=lambda row: -float(row[row["hypothesis"]]))
    assert [row["id"] for row in table(page, "error-list")] == [row["id"] for row in wrong]
    confused = sum((row["reference"], row["hypothesis"]) == ("angry", "sad") for row in said)
    assert table(page, "confusions")[0]["sad"].split()[0] == str(confused)
    for descending in (False, True):
        page.click("#error-list th :text-is('age')")
        ages = [int(row["age"]) for row in table(page, "error-list")]
        assert ages == sorted(ages, reverse=descending)
    page.fill("#error-filter", "FOLD2")
    assert len(table(page, "error-list")) == sum(row["fold"] == "fold2" for row in wrong)


def test_disagreements_and_groups(tmp_path, opened):
    exp = scored(tmp_path, {"ivector": 1, "dbn": 2}, items=made_up_items(sex=[*"ffm"] * 80))
    page = opened(exp)
    old, new = (rows(exp / name / "predictions.tsv") for name in ("ivector", "dbn"))
    differing = [
        (a, b) for a, b in zip(old, new, strict=True) if a["hypothesis"] != b["hypothesis"]
    ]
    listed = {(row["id"], row["A"], row["B"]) for row in table(page, "pair-list")}
    assert listed == {(a["id"], a["hypothesis"], b["hypothesis"]) for a, b in differing}
    only_new = sum(b["hypothesis"] == b["reference"] for _, b in differing)
    assert f"B in {only_new}," in page.text_content("#pair-count")
    page.select_option("#column", "sex")
    men = np.mean([row["reference"] == row["hypothesis"] for row in new[2::3]])
    shown = table(page, "group-list")[1]
    assert (shown["sex"], shown["scored"]) == ("m", "80")
    assert float(shown["dbn"]) == pytest.approx(100 * men, abs=0.051)


@pytest.mark.parametrize("entry", [str, as_sphere, lambda path: f"cat {shlex.quote(str(path))} |"])
def test_a_segment_plays(tmp_path, opened, entry):
    exp = scored(tmp_path, {"ivector": 0}, items=segments(tmp_path, entry))
    page = opened(exp)
    page.click("#error-list th :text-is('start')")
    start = round(RATE * float(table(page, "error-list")[1]["start"]))
    assert played(page, page.locator("#error-list .play").nth(1)) == [0, 0.5]
    clip = soundfile.read(exp / page.get_attribute("#player", "src"), dtype="int16")[0]
    assert np.array_equal(clip, RECORDING[start : start + RATE // 2])


def test_a_page_without_its_clips_plays_the_recording_or_says_why_not(tmp_path, opened):
    items = segments(tmp_path, lambda path: path)
    exp = scored(tmp_path, {"ivector": 0}, items=items)
    shutil.rmtree(exp / "report_clips")
    page = opened(exp)
    start, button = float(table(page, "error-list")[0]["start"]), page.locator(".play").first
    began, stopped = played(page, button)
    assert began == pytest.approx(start, abs=0.01)
    assert start + 0.5 <= stopped < start + 1.5
    items["audio"][0].unlink()
    page.reload()
    button.click()
    page.wait_for_selector("#status:has-text('Cannot play')")


def test_a_syllable_plays_alone_and_in_context(tmp_path, opened):
    context = {
        "syllable": ["ma", "ni"] * 10,
        "previous tone": ["", "3"] * 10,
        "next tone": "1" * 20,
    }
    items = segments(tmp_path, str, classes="23", **context)
    page = opened(scored(tmp_path, {"p_svm": 0}, items=items, paper="tone"))
    assert played(page, page.locator("#error-list .play").nth(1)) == pytest.approx([0, 1.3])
    assert [row["syllable"] for row in table(page, "group-list")] == ["ma", "ni"]
    page.select_option("#column", "previous tone and tone")
    pairs = [row["previous tone and tone"] for row in table(page, "group-list")]
    assert pairs == ["3, 2", "3, 3", "start, 2", "start, 3"]


def test_users_text_stays_text(tmp_path, opened):
    ids = [f"{ODD[n % 5]}{n}" for n in range(40)]
    items = made_up_items(40, ODD, id=ids, speaker=ODD * 8, **{ODD[0]: ODD * 8})
    plot = curves(ODD[0], ODD[1], ODD[1], {ODD[0]: [1, float("nan"), 3], "none": []})
    write_json(side := tmp_path / "plots.json", {"plots": [plot], "notes": ODD})
    exp = scored(tmp_path, {ODD[1]: 0, "b": 0}, "--sidecars", side, items=items, corpus=ODD[0])
    page = opened(exp)
    page.select_option("#column", index=2)
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]
    assert page.title() == f"Emotion recognition: {ODD[0]}"
    assert {row["reference"] for row in table(page, "error-list")} == set(ODD)
    assert {row[ODD[0]] for row in table(page, "group-list")} == set(ODD)
    assert page.text_content("figcaption").strip() == f"● {ODD[0]}"


def test_neither_the_page_nor_its_clips_grow_with_the_corpus(tmp_path):
    soundfile.write(audio := tmp_path / "a.wav", RECORDING[:160], RATE)
    items = made_up_items(20_000, audio=[audio] * 20_000)
    exp = scored(tmp_path, {"ivector": 1, "dbn": 1, "best": 2}, items=items)
    assert (exp / "report.html").stat().st_size < 200_000
    assert MOST_ERRORS <= len([*exp.glob("report_clips/*")]) <= MOST_ERRORS + MOST_DISAGREEMENTS
    scored(tmp_path, {"ivector": 99}, items=made_up_items(audio=[audio] * 240))
    assert not [*exp.glob("report_clips/*")]


def test_audio_that_is_gone_costs_only_its_buttons(tmp_path, capsys):
    exp = scored(tmp_path, {"ivector": 1}, items=made_up_items(audio=[tmp_path / "gone.wav"] * 240))
    assert "gone.wav" in capsys.readouterr().err
    assert (exp / "report.html").exists()
