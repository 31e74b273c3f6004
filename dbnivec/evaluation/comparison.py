"""Any systems against any baseline, with tests that are corrected for their number."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dbnivec.evaluation import significance, tables
from dbnivec.evaluation.markup import Table
from dbnivec.evaluation.results import Answers, indices
from dbnivec.evaluation.scores import MEASURES
from dbnivec.evaluation.significance import LEVEL
from dbnivec.evaluation.tables import Results, counted
from dbnivec.files import format_tsv


def compare(
    answers: Answers, speakers: Sequence[str] | None, baseline: str, measure: str
) -> dict[str, Any]:
    """Each system's WA and UA, and its gain in `measure`. Figures are means over its seeds."""
    references, names = answers.references, sorted(set(speakers or ()))
    units = indices(speakers, names) if speakers and names[1:] else np.arange(len(references))
    systems: dict[str, dict[str, Any]] = {}
    for system, runs in answers.systems.items():
        figures = systems[system] = {"seeds": len(runs)}
        for name in MEASURES:
            figures[name] = answers.accuracy(system, name)
            figures[f"{name}_interval"] = answers.interval(system, name, units)
        if system != baseline:
            figures |= answers.gain(system, baseline, measure, units)
    tested = [figures for figures in systems.values() if "p" in figures]
    for figures, p in zip(tested, significance.holm([each["p"] for each in tested]), strict=True):
        figures["holm_p"] = p
    hypotheses = [run for runs in answers.systems.values() for run in runs.values()]
    foreign = np.setdiff1d(np.concatenate(hypotheses), references)
    return {
        "systems": systems,
        "baseline": baseline,
        "measure": measure,
        "scored": len(references),
        "speakers": len(names),  # 0 if they are not known
        "foreign_classes": [answers.classes[each] for each in foreign],
    }


def comparison_table(results: Results, noun: str, notes: Sequence[str] = ()) -> Table:
    """`noun` is what was scored: utterance or syllable."""
    figures, measure = results["systems"].values(), results["measure"]
    columns = {
        "system": list(results["systems"]),
        "WA": [tables.accuracy_text(each, "wa") for each in figures],
        "UA": [tables.accuracy_text(each, "ua") for each in figures],
        f"{measure.upper()} gain": list(map(tables.gain_text, figures)),
        "p": [tables.p_text(each.get("p")) for each in figures],
        "Holm p": [
            tables.p_text(each.get("holm_p")) + " *" * (each.get("holm_p", 1) < LEVEL)
            for each in figures
        ],
    }
    sentences = [*_method(results, noun), tables.sweep_note(results, measure), *notes]
    title = f"Against {results['baseline']}, on {counted(results['scored'], noun)}"
    return Table(title, tables.rows_of(columns), " ".join(filter(None, sentences)))


def _method(results: Results, noun: str) -> list[str]:
    speakers, comparisons = results["speakers"], len(results["systems"]) - 1
    units = counted(speakers, "speaker") if speakers > 1 else f"{noun}s"
    sentences = [
        f"Per cent, with 95% jackknife intervals over {units}. p is from a two-sided paired "
        f"permutation test over the same, and Holm p is corrected for "
        f"{counted(comparisons, 'comparison')}; * marks one below {LEVEL}."
    ]
    if not speakers:
        sentences.append(
            f"The speakers are not known, so {noun}s are taken to be independent, which "
            "overstates the evidence if any share a speaker."
        )
    elif speakers == 1:
        sentences.append("There is one speaker, so the tests say nothing of others.")
    elif (least := comparisons * 0.5 ** (speakers - 1)) >= LEVEL:
        sentences.append(
            f"The speakers are too few to show a difference: no Holm p can be below "
            f"{min(least, 1):.3g}."
        )
    if foreign := ", ".join(results["foreign_classes"]):
        sentences.append(f"No reference is {foreign}, so such a hypothesis counts as wrong.")
    if any(each["seeds"] > 1 for each in results["systems"].values()):
        sentences.append("A system with several seeds has their mean.")
    return sentences


def comparison_csv(results: Results) -> str:
    """A column for each figure."""
    header = "system wa wa_low wa_high ua ua_low ua_high gain gain_low gain_high p holm_p"
    shared = {name: results[name] for name in ("baseline", "measure", "scored")}
    shared["tested_over"] = "speakers" if results["speakers"] > 1 else "items"
    rows = [[*header.split(), "seeds", *shared]]
    for system, each in results["systems"].items():
        shares = [each["wa"], *each["wa_interval"], each["ua"], *each["ua_interval"]]
        shares += [each["gain"], *each["interval"]] if "gain" in each else []
        ps = [f"{each[name]:.6g}" for name in ("p", "holm_p")] if "p" in each else [""] * 5
        rows.append([system, *(f"{x:z.4f}" for x in shares), *ps, each["seeds"], *shared.values()])
    return format_tsv(rows, delimiter=",")
