#!/usr/bin/env python3
"""Score the gate and the change finder on a corpus of histories with known answers."""

from __future__ import annotations

import argparse
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import corpus
from library import Library, timings

Tally = Counter[tuple[str, bool]]  # (figure, hit or miss) -> cases
Tallies = dict[str, Tally]  # by history
MARGIN = 5  # runs between a step and a report that still finds it


def share(tally: Tally, figure: str) -> float:
    cases = tally[figure, True] + tally[figure, False]
    return tally[figure, True] / cases if cases else float("nan")


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Counter())


class Gate:
    """`rerun` takes a second run on suspicion and after a marginal failure. `final` lets every
    failure stand."""

    modes = ("one run", "rerun", "final")
    figures = ("false alarms", "caught", "one 50%", "few 10%", "all 50%", "real")
    columns = [f"{mode}: {figure}" for mode, figure in itertools.product(modes, figures[:2])]
    columns += ["rerun: asked", "final: asked"]
    details = [f"{mode}: {figure}" for mode, figure in itertools.product(modes[:2], figures[2:])]
    constants = ("FAIL_BUDGET", "REPEAT_BUDGET", "QUIET_NOISE", "RIDGE")

    def __init__(self, folder: Path) -> None:
        self.cases = [(c, timings(c.baseline, c.trials)) for c in corpus.gate_cases(folder)]

    @staticmethod
    def figure(case: corpus.GateCase) -> str:
        if case.kind == "none":
            return "false alarms"
        if case.kind == "one" and case.size in ("5%", "10%", "20%"):
            return "caught"
        return f"{case.kind} {case.size}".strip()

    def run(self, library: Library) -> Tallies:
        tallies: Tallies = defaultdict(Counter)
        for case, data in self.cases:
            figure, tally = self.figure(case), tallies[case.history]
            if figure not in self.figures:
                continue
            first = library.judge(data, 1)
            suspicion = first.unsure and not first.worse
            second = library.judge(data, 2) if suspicion or first.marginal else first
            for mode, asked in zip(self.modes, (False, suspicion or first.marginal, suspicion)):
                worse = (second if asked else first).worse
                flagged = worse if case.kind == "none" else worse & case.slowed
                tally[f"{mode}: {figure}", bool(flagged)] += 1
                if case.kind == "none":
                    tally[f"{mode}: asked", asked] += 1
        return tallies

    @staticmethod
    def show(tally: Tally, column: str) -> str:
        return f"{100 * share(tally, column):.1f}"

    @staticmethod
    def merit(tally: Tally) -> float:
        """The most catches within 2.7 % and 2 % of false alarms."""
        return sum(
            share(tally, f"{mode}: caught")
            - 100 * max(share(tally, f"{mode}: false alarms") - allowed, 0)
            for mode, allowed in (("one run", 0.027), ("rerun", 0.02))
        )


def pair_up(steps: list[int], reports: list[int]) -> int:
    """How many steps have a report of their own."""
    pairs, waiting = 0, sorted(steps)
    for report in sorted(reports):
        waiting = [step for step in waiting if step >= report - MARGIN]
        if waiting and waiting[0] <= report + MARGIN:
            pairs, waiting = pairs + 1, waiting[1:]
    return pairs


def f1(tally: Tally, group: str) -> float:
    twice = 2 * tally[f"{group}: recall", True]
    wrong = tally[f"{group}: recall", False] + tally[f"{group}: precision", False]
    return twice / (twice + wrong) if twice + wrong else float("nan")


class Changes:
    groups = ("ordered", "shuffled")
    columns = [f"{g}: {m}" for g, m in itertools.product(groups, ("precision", "recall", "F1"))]
    details: list[str] = []
    constants = ("STEP_PRICE", "STEP_EVIDENCE")

    def __init__(self, folder: Path) -> None:
        self.cases = [(case, timings(case.values)) for case in corpus.changes_cases(folder)]

    def run(self, library: Library) -> Tallies:
        tallies: Tallies = defaultdict(Counter)
        for case, data in self.cases:
            for steps, reports in zip(case.steps, library.steps(data)):
                pairs = pair_up(steps, reports)
                for measure, out_of in (("precision", len(reports)), ("recall", len(steps))):
                    tallies[case.history][f"{case.group}: {measure}", True] += pairs
                    tallies[case.history][f"{case.group}: {measure}", False] += out_of - pairs
        return tallies

    @staticmethod
    def show(tally: Tally, column: str) -> str:
        group, measure = column.split(": ")
        return f"{f1(tally, group) if measure == 'F1' else share(tally, column):.3f}"

    def merit(self, tally: Tally) -> float:
        return sum(f1(tally, group) for group in self.groups)


@dataclass
class Table:
    columns: list[str]
    show: Callable[[Tally, str], str]

    def print(self, rows: Tallies) -> None:
        print("| | " + " | ".join(self.columns) + " |\n|---" + "|--:" * len(self.columns) + "|")
        for name, tally in rows.items():
            cells = (self.show(tally, column).replace("nan", "-") for column in self.columns)
            print(f"| {name} | " + " | ".join(cells) + " |")
        print()


def leave_one_out(task: Gate | Changes, library: Library) -> Tally:
    """Score each history with the constants that do best on the others. Each constant is tried at
    its value, and a factor of 1.4 to either side."""
    constants = [library.constant(name) for name in task.constants]
    shipped = [constant.value for constant in constants]
    settings = []
    for factors in itertools.product((1, 1 / 1.4, 1.4), repeat=len(constants)):
        for constant, value, factor in zip(constants, shipped, factors):
            constant.value = value * factor
        settings.append(task.run(library))
    for constant, value in zip(constants, shipped):
        constant.value = value

    def unseen(history: str) -> Tally:
        merits = [task.merit(total(t for h, t in s.items() if h != history)) for s in settings]
        return settings[merits.index(max(merits))][history]

    return total(map(unseen, settings[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of CSV files; see README.md")
    parser.add_argument("--leave-one-out", action="store_true", help="takes about a minute")
    args = parser.parse_args()
    try:
        tasks: list[Gate | Changes] = [Gate(args.corpus), Changes(args.corpus)]
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}")
    library = Library()
    for task in tasks:
        rows = dict(sorted(task.run(library).items()))
        overall = {"all": total(rows.values())}
        if args.leave_one_out:
            overall["all, each left out"] = leave_one_out(task, library)
        Table(task.columns, task.show).print(rows | overall)
        if task.details:
            Table(task.details, task.show).print(overall)


if __name__ == "__main__":
    main()
