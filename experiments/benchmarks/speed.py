"""jaxheur beside evosax and mealpy on a CPU: the headline figures of docs/performance.md.

    pip install evosax
    python -m venv peers && peers/bin/pip install mealpy metaperceptron
    python experiments/benchmarks/speed.py --peers peers/bin/python

mealpy pins an old NumPy, hence its own environment. The peers' rates are warm, in-process, and
taken over fewer iterations. Run nothing else meanwhile; it takes about a quarter of an hour.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from cases import Case, timed
from tables import heading, rate, row, times, versions
from tools import command, measure

MLP = Case("mlp:4", outputs=2)
GAUSSIAN = Case("anfis:10", iterations=200)
BELL = Case("anfis:10:membership=bell", iterations=200)
NAMES = {MLP.model: "MLP", GAUSSIAN.model: "Gaussian ANFIS", BELL.model: "Bell ANFIS"}
STUDIED = ("pso", "tlbo", "bbo", "ewa", "hs", "ga", "ica", "ssrd")
RIVALS = ("abc", "woa", "goa", "wdo", "gwo", "de", "shade", "cmaes")


def single_fits(peers: str) -> dict[str, dict[str, float]]:
    columns = "jaxheur", "evosax", "ratio", "mealpy", "ratio", "First fit: jaxheur", "evosax"
    heading("One fit", "Model", "Rows x inputs", *columns)
    cases = [MLP, GAUSSIAN, replace(BELL, iterations=50)]
    cases += [replace(MLP, rows=3000, inputs=13, outputs=1, iterations=200)]
    cases += [replace(GAUSSIAN, rows=4000, inputs=5, iterations=50)]
    rates = {}
    for case in cases:
        ours, theirs = measure("fit", case), measure("evosax", case, repeats=1)
        slow = measure("mealpy", replace(case, iterations=case.iterations // 20), peers, 1)["rate"]
        row(
            *(NAMES[case.model], f"{case.rows:,} x {case.inputs}", rate(ours["rate"])),
            *(rate(theirs["rate"]), times(ours["rate"], theirs["rate"])),
            *(rate(slow), times(ours["rate"], slow)),
            *(f"{ours['cold']:.1f} s", f"{theirs['cold']:.1f} s"),
        )
        figures = {"jaxheur": ours["rate"], "evosax": theirs["rate"], "mealpy": slow}
        rates.setdefault(NAMES[case.model], figures)
    slowest = measure("metaperceptron", replace(MLP, iterations=20), peers, 1)["rate"]
    print(
        f"\nMetaPerceptron on the MLP: {rate(slowest)}, {times(rates['MLP']['jaxheur'], slowest)}."
    )
    return rates


def command_line() -> None:
    heading("Eight seeds", "Model", "Iterations", "Whole command", "jaxheur", "evosax", "ratio")
    for case, lengths, short in (
        (MLP, (1000, 5000, 10_000), 200),
        (GAUSSIAN, (1000,), 20),
        (BELL, (500,), 5),
    ):
        theirs = measure("evosax", replace(case, seeds=8, iterations=short), repeats=1)["rate"]
        for iterations in lengths:
            ours = measure("command", replace(case, seeds=8, iterations=iterations), repeats=1)
            rates = rate(ours["rate"]), rate(theirs), times(ours["rate"], theirs)
            row(NAMES[case.model], f"{iterations:,}", f"{ours['warm']:.1f} s", *rates)


def optimizers(peers: str) -> None:
    heading("Each optimizer", "Optimizer", "jaxheur", "Share of PSO's", "mealpy", "ratio")
    rates = {}
    for name in STUDIED + RIVALS:
        case = replace(MLP, optimizer=name)
        whole = replace(case, seeds=8, iterations=10_000)
        ours = rates[name] = measure("command", whole, repeats=1)["rate"]
        theirs = ("", "")
        if name != "ssrd":
            slow = measure("mealpy", replace(case, iterations=3 if name == "goa" else 20), peers, 1)
            theirs = rate(slow["rate"]), times(ours, slow["rate"])
        row(name, rate(ours), f"{ours / rates['pso']:.0%}", *theirs)


def one_study(peers: str) -> None:
    case, fraction = replace(MLP, optimizer="tlbo", population=50), 100
    ours = timed(command(case, "--population=100:500:50"), repeats=0)["cold"]
    short = replace(case, iterations=case.iterations // fraction)
    theirs = sum(
        # Scaled by evaluations, so that its start is not counted a hundred times.
        size
        * (2 * case.iterations + 1)
        / measure("mealpy", replace(short, population=size), peers, 0)["rate"]
        for size in range(50, 501, 50)
    )
    heading("One study's sweep, cold", "jaxheur", "mealpy", "ratio")
    row(f"{ours:.1f} s", f"{theirs:,.0f} s", times(theirs, ours))


def chart(rates: dict[str, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 2.2), layout="constrained")
    for ax, (model, figures) in zip(
        figure.subplots(1, len(rates), sharey=True), rates.items(), strict=True
    ):
        bars = ax.barh(
            list(figures), list(figures.values()), color=["#0072B2", "#999999", "#999999"]
        )
        ax.bar_label(bars, map(rate, figures.values()), padding=3)
        ax.set(xticks=[], xlim=(0, 1.3 * max(figures.values())), ylim=(2.6, -0.6))
        ax.set_title(model, loc="left", fontsize=11)
        ax.spines[["top", "right", "bottom"]].set_visible(False)
        ax.tick_params(left=False)
    figure.suptitle(
        "Evaluations per second: one warm PSO fit, 200 members, 614 rows", x=0.01, ha="left"
    )
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--peers", required=True, help="A Python that has mealpy and MetaPerceptron."
    )
    parser.add_argument("--chart", type=Path, help="Where to draw the single fits.")
    arguments = parser.parse_args()
    print(versions())
    fits = single_fits(arguments.peers)
    if arguments.chart:
        chart(fits, arguments.chart)
    command_line()
    optimizers(arguments.peers)
    one_study(arguments.peers)
