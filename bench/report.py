"""Figures into Markdown tables and a plot."""

import math
import operator
from dataclasses import dataclass
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas

from bench.cases import MODES, Figures
from bench.lab import Scale
from bench.live import EVENTS_A_SECOND
from bench.metrics import METRICS

MEMORY_TARGET = 4 << 30
REBUILD_MEMORY_TARGET = 2 << 30
ROWS_A_REQUEST = 500
VERDICT_HEAD = ["Workload", "mwhist", "Against", "Ratio", "Target", "Verdict"]
PROJECTED_ROWS = 10_000_000_000


@dataclass
class Target:
    workload: str
    ours: str
    others: list[str]  # The fastest of these counts.
    other_name: str
    ratio: float
    is_speedup: bool = False


def in_words(number: int) -> str:
    return f"{number / 1e6:g} million" if number >= 1e6 else f"{number:,}"


def in_bytes(size: float) -> str:
    for unit, name in ((1 << 40, "TB"), (1 << 30, "GB")):
        if size >= unit:
            return f"{size / unit:.1f} {name}"
    return f"{size / (1 << 20):.0f} MB"


def in_seconds(seconds: float) -> str:
    return f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 1}f} s"


def table(head: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *rows))


def targets(scale: Scale) -> list[Target]:
    medium, large = f"{in_words(scale.medium)} rows", f"{in_words(scale.large)} rows"
    spark_days = [f"spark-day-medium-{mode}" for mode in MODES]
    floor = (["floor"], "the floor")
    return [
        Target(f"A day that patches no old rows, on {medium}", "day-no-patches", *floor, 3),
        Target(f"The full day, on {large}", "day-large", *floor, 5),
        Target(f"The full day, on {large}", "day-large", ["day-medium"], f"on {medium}", 2),
        Target("The 30th light day", "light-day-30", ["light-day-1"], "the first", 1.5),
        Target("The full day, in many files", "day-many-files", ["day-large"], "in few", 1.5),
        Target(f"The full day, on {medium}", "day-medium", spark_days, "Spark", 20, True),
        Target(f"A batch of {scale.batch_events:,} events, on {large}", "batch", *floor, 1 / 3),
        Target(
            f"Reconcile of {medium} from Parquet, index included",
            "reconcile-medium",
            ["spark-reconcile"],
            "Spark",
            3,
            True,
        ),
        Target(
            f"Reconcile of {in_words(scale.dump_rows)} rows from dumps",
            "reconcile-dumps",
            ["bzip2"],
            "bzip2 alone",
            1.5,
        ),
        Target(
            f"Compaction of {scale.compaction_files:,} small files",
            "compaction",
            ["spark-compaction"],
            "Spark",
            3,
            True,
        ),
        Target(
            f"`follow`: a batch in the last tenth of {scale.soak_batches:,}",
            "follow-last-batches",
            ["follow-first-batches"],
            "the first tenth",
            1.5,
        ),
        *(
            Target(f"`metric {name}`", f"metric-{name}", [f"duckdb-{name}"], "DuckDB", 3)
            for name in METRICS
        ),
    ]


def verdict_row(target: Target, figures: Figures) -> list[str]:
    bound, unit, holds = (
        ("at least", "times faster", operator.ge)
        if target.is_speedup
        else ("at most", "times", operator.le)
    )
    goal = f"{bound} {target.ratio:.2g} {unit}"
    if any(name not in figures for name in (target.ours, *target.others)):
        return [target.workload, "", "", "", goal, "not measured"]
    ours = figures[target.ours].seconds
    other = min(figures[name].seconds for name in target.others)
    ratio = other / ours if target.is_speedup else ours / other
    against = f"{target.other_name}: {in_seconds(other)}"
    verdict = "met" if holds(ratio, target.ratio) else "**missed**"
    return [target.workload, in_seconds(ours), against, f"{ratio:.2f}", goal, verdict]


def follow_rows(figures: Figures) -> list[list[str]]:
    rows = []
    if figure := figures.get("follow-latency"):
        workload = f"`follow`: until 99% are queryable, at {EVENTS_A_SECOND} events a second"
        verdict = "met" if figure.seconds <= 10 else "**missed**"
        rows.append([workload, in_seconds(figure.seconds), "", "", "at most 10 s", verdict])
    if "follow-last-batches" in figures:
        ends = [figures[f"follow-{end}-batches"] for end in ("first", "last")]
        measures = {
            "memory between batches": [end.peak_bytes or 0 for end in ends],
            "peak memory": [end.details["high_water_bytes"] for end in ends],
        }
        for name, (first, last) in measures.items():
            verdict = "met" if last <= 1.5 * first else "**missed**"
            sizes = [in_bytes(last), f"the first tenth: {in_bytes(first)}", f"{last / first:.2f}"]
            rows.append([f"`follow`: {name}, by the end", *sizes, "at most 1.5 times", verdict])
    return rows


def verdicts(scale: Scale, figures: Figures) -> str:
    rows = [verdict_row(target, figures) for target in targets(scale)] + follow_rows(figures)
    ours = [figure for name, figure in figures.items() if not name.startswith("duckdb-")]
    peak = max((figure.peak_bytes or 0 for figure in ours), default=0)
    verdict = "met" if peak <= MEMORY_TARGET else "**missed**"
    goal = f"at most {in_bytes(MEMORY_TARGET)}"
    rows.append(["Peak memory, over the runs below", in_bytes(peak), "", "", goal, verdict])
    # The case leaves no figure unless its tables are equal.
    verdict = "met" if "tight-day" in figures else "not measured"
    rows.append([f"One thread and {scale.tight_memory}", "", "", "", "the same rows", verdict])
    return table(VERDICT_HEAD, rows)


def wiki_verdicts(figures: Figures) -> str:
    rows = []

    def add(*cells: str, is_met: bool) -> None:
        rows.append([*cells, "met" if is_met else "**missed**"])

    if crawl := figures.get("crawl"):
        wiki, served = crawl.details["wiki"], crawl.details["served"]
        needed = math.ceil((wiki["revisions"] + wiki["entries"] + wiki["users"]) / ROWS_A_REQUEST)
        add(
            f"A crawl of {in_words(wiki['revisions'])} revisions",
            f"{served:,} requests, {in_seconds(crawl.seconds)}",
            f"its rows at {ROWS_A_REQUEST} each: {needed:,}",
            f"{served / needed:.2f}",
            "at most 1.2 times",
            is_met=served <= 1.2 * needed,
        )
        poll = figures["idle-poll"]
        cost = f"{poll.details['served']} requests, {in_seconds(poll.seconds)}"
        add("An idle poll", cost, "", "", "at most 3", is_met=poll.details["served"] <= 3)
    if mwxml := figures.get("mwxml"):
        workload = f"Reconcile of {mwxml.details['revisions']:,} revisions of stub XML"
        rows.append(
            verdict_row(Target(workload, "stub-xml", ["mwxml"], "mwxml", 10, True), figures)
        )
    for name in ("rebuild-small", "rebuild-large"):
        if rebuild := figures.get(name):
            peak = rebuild.peak_bytes or 0
            add(
                f"Reconcile of {rebuild.details['wiki']['live']:,} revisions and their log",
                f"{in_bytes(peak)}, {in_seconds(rebuild.seconds)}",
                *("", "", f"at most {in_bytes(REBUILD_MEMORY_TARGET)}"),
                is_met=peak <= REBUILD_MEMORY_TARGET,
            )
    return table(VERDICT_HEAD, rows)


def notes(name: str, figures: Figures) -> str:
    details, parts = figures[name].details, []
    if name == "floor":
        rate = details["bytes"] / details["parse_cpu_seconds"] / 1e9
        parts.append(
            f"{details['events']:,} events in {in_bytes(details['bytes'])}, read and parsed at"
            f" {rate:.2f} billion bytes a CPU-second; {details['rows']:,} rows written in"
            f" {details['write_cpu_seconds']:.1f} CPU-seconds"
        )
    if "changes" in details:
        rows = {source: group["rows"] for source, group in details["changes"]["written"].items()}
        parts.append(f"{rows['events']:,} rows added, {rows.get('snapshot', 0):,} patched")
    if isinstance(sizes := details.get("table"), dict):
        index = f", index {in_bytes(sizes['index_bytes'])}" if sizes["index_bytes"] else ""
        parts.append(
            f"{sizes['rows']:,} rows in {sizes['files']:,} files,"
            f" {in_bytes(sizes['data_bytes'])}{index}"
        )
    return "; ".join(parts)


def runs(figures: Figures) -> str:
    rows = [
        [
            f"`{name}`",
            ", ".join(map(in_seconds, figure.all_seconds)),
            in_seconds(figure.cpu_seconds) if figure.cpu_seconds else "",
            in_bytes(figure.peak_bytes) if figure.peak_bytes else "",
            notes(name, figures),
        ]
        for name, figure in figures.items()
        if figure.all_seconds and not name.startswith("duckdb-")
    ]
    return table(["Run", "Wall time, each run", "CPU time", "Peak memory", "Work"], rows)


def projection(scale: Scale, figures: Figures) -> str:
    if not {"reconcile-large", "day-medium", "day-large", "day-many-files"} <= figures.keys():
        return "Not measured.\n"
    reconcile = figures["reconcile-large"]
    sizes = reconcile.details["table"]
    growth = PROJECTED_ROWS / sizes["rows"]
    tenfold = max(0, figures["day-large"].seconds - figures["day-medium"].seconds)
    day = figures["day-many-files"].seconds + 2 * tenfold
    linear = f"in proportion to the rows, from {in_words(scale.large)}"
    rows = [
        ["Data files", in_bytes(sizes["data_bytes"] * growth), linear],
        ["Revision index", in_bytes(sizes["index_bytes"] * growth), linear],
        ["Reconcile, on these cores", f"{reconcile.seconds * growth / 3600:.1f} h", linear],
        [
            "The full day, on these cores",
            f"{day:.0f} s",
            "the day in many files, plus twice what the last tenfold growth added",
        ],
    ]
    return table(["Ten billion rows", "Projected", "How"], rows)


def sections(scale: Scale, figures: Figures, machine: str) -> dict[str, str]:
    """The parts of docs/performance.md that hold figures, by the names of their markers."""
    return {
        "verdicts": f"{machine}\n\n{verdicts(scale, figures)}",
        "runs": runs(figures),
        "projection": projection(scale, figures),
    }


def plot(scale: Scale, figures: Figures, path: Path) -> None:
    sizes = {"small": scale.small, "medium": scale.medium, "large": scale.large}
    lines = {f"Spark, {mode}": f"spark-day-{{}}-{mode}" for mode in reversed(MODES)}
    canvas = Canvas(figsize=(7, 4), layout="constrained")
    axes = canvas.subplots()
    for label, pattern in (lines | {"mwhist": "day-{}"}).items():
        points = [
            (rows, figures[pattern.format(size)].seconds)
            for size, rows in sizes.items()
            if pattern.format(size) in figures
        ]
        axes.plot([rows for rows, _ in points], [time for _, time in points], "o-", label=label)
    if "floor" in figures:
        axes.axhline(figures["floor"].seconds, color="grey", linestyle="--", label="The floor")
    axes.set_xscale("log")
    axes.set_xticks(list(sizes.values()), [in_words(rows) for rows in sizes.values()])
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    axes.set(title="One day's events", xlabel="Rows in the table", ylabel="Seconds")
    axes.grid(alpha=0.3)
    axes.legend()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mwhist"}):
        canvas.savefig(path, metadata={"Date": None})
