"""Figures into Markdown tables and a plot. A row whose runs have no figures is left out."""

import math
from collections.abc import Iterator
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas

from bench.cases import MODES, Figures
from bench.lab import THIN_DAY, Scale
from bench.live import EVENTS_A_SECOND
from bench.metrics import FLOORS, METRICS
from bench.scans import SIZES

Row = list[str]
ROWS_A_REQUEST = 500
HEAD = ["Workload", "mwhist", "Beside it", "Ratio"]
PROFILES = {"day": "scattered", "local-day": "local"}


def in_words(number: int) -> str:
    return f"{number / 1e6:g} million" if number >= 1e6 else f"{number:,}"


def in_bytes(size: float) -> str:
    for unit, name in ((1 << 40, "TB"), (1 << 30, "GB")):
        if size >= unit:
            return f"{size / unit:.1f} {name}"
    return f"{size / (1 << 20):.0f} MB"


def in_seconds(seconds: float) -> str:
    return f"{seconds:.{3 if seconds < 0.1 else 2 if seconds < 10 else 1}f} s"


def table(head: Row, rows: Iterator[Row]) -> str:
    if not (body := list(rows)):
        return ""
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


def timed(figures: Figures, workload: str, ours: str, other: str, *others: str) -> Iterator[Row]:
    """Our time over that of the fastest of the others. Spark's is given the other way round."""
    if not {ours, *others} <= figures.keys():
        return
    own, theirs = figures[ours].seconds, min(figures[name].seconds for name in others)
    ratio = (
        f"{theirs / own:.1f} times faster" if other in ("Spark", "mwxml") else f"{own / theirs:.2f}"
    )
    yield [workload, in_seconds(own), f"{other}: {in_seconds(theirs)}", ratio]


def sized(workload: str, ours: float, other: str, theirs: float) -> Row:
    return [workload, in_bytes(ours), f"{other}: {in_bytes(theirs)}", f"{ours / theirs:.2f}"]


def day_rows(scale: Scale, figures: Figures, day: str) -> Iterator[Row]:
    """What both of the simulator's profiles have."""
    medium, large = in_words(scale.medium), f"On {in_words(scale.large)} rows"
    first = f"{day}-medium"
    yield from timed(
        figures, f"The full day, on {medium} rows", first, "the floor", day.replace("day", "floor")
    )
    yield from timed(figures, large, f"{day}-large", f"on {medium}", first)
    yield from timed(
        figures, f"{large}, read from disk", f"{day}-large-cold", f"on {medium}", first
    )
    if figure := figures.get(first):
        growth = figure.details["growth"]
        yield ["Its peak memory", in_bytes(figure.peak_bytes or 0), "", ""]
        added = growth["log"] + growth["index"]
        yield sized(
            "What it adds to the patch log and the index", added, "its rows", growth["rows"]
        )


def scattered_rows(scale: Scale, figures: Figures) -> Iterator[Row]:
    spark_days = (f"spark-day-medium-{mode}" for mode in MODES)
    batch = f"A batch of {scale.batch_events:,} events, on {in_words(scale.large)} rows"
    yield from day_rows(scale, figures, "day")
    yield from timed(figures, "The full day", "day-medium", "Spark", *spark_days)
    yield from timed(figures, "From Hive's Parquet", "day-hive", "from JSON", "day-medium")
    yield from timed(figures, "With no patches to old rows", "day-no-patches", "the floor", "floor")
    if many := figures.get("day-many-files"):
        workload = f"On {many.details['table']['files']:,} files"
        yield from timed(figures, workload, "day-many-files", "on few", "day-medium")
    yield from timed(figures, "The 30th light day", "light-day-30", "the first", "light-day-1")
    if "batch" in figures:
        yield [batch, in_seconds(figures["batch"].seconds), "", ""]


def loading_rows(scale: Scale, figures: Figures) -> Iterator[Row]:
    parquet = f"Reconcile of {in_words(scale.medium)} rows from Parquet"
    dumps = f"Reconcile of {in_words(scale.dump_rows)} rows from dumps"
    compaction = f"Compaction of {scale.compaction_files:,} small files"
    yield from timed(figures, parquet, "reconcile-medium", "Spark", "spark-reconcile")
    yield from timed(figures, dumps, "reconcile-dumps", "`bzip2` alone", "bzip2")
    yield from timed(figures, compaction, "compaction", "Spark", "spark-compaction")
    if figure := figures.get("follow-latency"):
        workload = f"`follow`: until 99% can be queried, at {EVENTS_A_SECOND} events a second"
        yield [workload, in_seconds(figure.seconds), "", ""]
    ends = ("follow-last-batches", "follow-first-batches")
    workload = f"`follow`: a batch in the last tenth of {scale.soak_batches:,}"
    yield from timed(figures, workload, ends[0], "the first tenth", ends[1])
    if ends[0] in figures:
        last, first = (figures[end].details["high_water_bytes"] for end in ends)
        yield sized("`follow`: peak memory, by then", last, "the first tenth", first)


def scan_rows(figures: Figures) -> Iterator[Row]:
    for size in SIZES:
        for engine in ("DuckDB", "Arrow", "Spark"):
            name = f"{engine.lower()}-{size}-files"
            yield from timed(
                figures, f"{engine}, {size} files", f"{name}-ours", "usual pages", f"{name}-usual"
            )
        if (name := f"duckdb-{size}-files-") + "ours" in figures:
            ours, usual = (
                figures[name + kind].details["table"]["data_bytes"] for kind in ("ours", "usual")
            )
            yield sized(f"The size of the {size} files", ours, "usual pages", usual)


def cpu_beside(figures: Figures, ours: str, other: str) -> str:
    """Our CPU time, and in brackets how many times the other's that is."""
    if not {ours, other} <= figures.keys():
        return ""
    own, theirs = (figures[name].cpu_seconds or math.nan for name in (ours, other))
    return f"{in_seconds(own)} ({own / theirs:.2f})"


def metric_rows(figures: Figures) -> Iterator[Row]:
    for name, query in FLOORS.items():
        if name in figures:
            yield [f'`sql "{query}"`', cpu_beside(figures, name, "select-1"), "", "", ""]
    for name in METRICS:
        cells = [
            cpu_beside(figures, f"month-{name}", "select-1"),
            cpu_beside(figures, f"fresh-month-{name}", "select-1"),
            cpu_beside(figures, f"long-history-{name}", f"short-history-{name}"),
            cpu_beside(figures, f"metric-{name}", f"duckdb-{name}"),
        ]
        if any(cells):
            yield [f"`{name}`", *cells]


def metric_head(scale: Scale) -> Row:
    return [
        "CPU time of",
        "A month (times `SELECT 1`)",
        "The 30 days (times `SELECT 1`)",
        f"A month of {in_words(scale.large)} rows (times that of {in_words(scale.medium)})",
        "All time (times DuckDB's)",
    ]


def wiki_rows(figures: Figures) -> Iterator[Row]:
    if crawl := figures.get("crawl"):
        wiki, served, poll = crawl.details["wiki"], crawl.details["served"], figures["idle-poll"]
        needed = math.ceil((wiki["revisions"] + wiki["entries"] + wiki["users"]) / ROWS_A_REQUEST)
        yield [
            f"A crawl of {in_words(wiki['revisions'])} revisions",
            f"{served:,} requests, {in_seconds(crawl.seconds)}",
            f"its rows at {ROWS_A_REQUEST} each: {needed:,}",
            f"{served / needed:.2f}",
        ]
        yield [
            "An idle poll",
            f"{poll.details['served']} requests, {in_seconds(poll.seconds)}",
            "",
            "",
        ]
    if mwxml := figures.get("mwxml"):
        workload = f"Reconcile of {mwxml.details['revisions']:,} revisions of stub XML"
        yield from timed(figures, workload, "stub-xml", "mwxml", "mwxml")
    for name in ("rebuild-small", "rebuild-large"):
        if rebuild := figures.get(name):
            workload = f"Reconcile of {rebuild.details['wiki']['live']:,} revisions and their log"
            yield [
                workload,
                f"{in_seconds(rebuild.seconds)}, {in_bytes(rebuild.peak_bytes or 0)}",
                "",
                "",
            ]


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
    if name.endswith("-cold"):
        parts.append(f"{in_bytes(details['disk_bytes'])} read from disk")
    if isinstance(sizes := details.get("table"), dict):
        index = f", index {in_bytes(sizes['index_bytes'])}" if sizes["index_bytes"] else ""
        parts.append(
            f"{sizes['rows']:,} rows in {sizes['files']:,} files,"
            f" {in_bytes(sizes['data_bytes'])}{index}"
        )
    return "; ".join(parts)


def run_rows(figures: Figures) -> Iterator[Row]:
    """Our own runs on the simulator's tables, and the floor."""
    for name, figure in figures.items():
        if name.startswith(("reconcile", "day", "local", "floor", "compaction", "tight")):
            yield [
                f"`{name}`",
                ", ".join(map(in_seconds, figure.all_seconds)),
                in_seconds(figure.cpu_seconds or 0),
                in_bytes(figure.peak_bytes or 0),
                notes(name, figures),
            ]


def projection_rows(figures: Figures) -> Iterator[Row]:
    times = 1 / THIN_DAY
    if reconcile := figures.get("reconcile-large"):
        sizes = reconcile.details["table"]
        yield ["Data files", in_bytes(times * sizes["data_bytes"])]
        yield ["Revision index", in_bytes(times * sizes["index_bytes"])]
        yield ["A reconcile", f"{times * reconcile.seconds / 3600:.1f} h"]
    for day, profile in PROFILES.items():
        names = [f"{day}-{run}" for run in ("medium", "thin-medium", "thin-cold")]
        if set(names) <= figures.keys():
            full, cached, cold = (figures[name] for name in names)
            seconds = full.seconds + times * max(0, cold.seconds - cached.seconds)
            read = in_bytes(times * cold.details["disk_bytes"])
            yield [f"The full day, {profile}", f"{seconds:.0f} s, with {read} read from disk"]


def sections(scale: Scale, figures: Figures, machine: str) -> dict[str, str]:
    """The parts of docs/performance.md that hold figures, by the names of their markers."""
    return {
        "machine": f"{machine}\n",
        "day": table(HEAD, scattered_rows(scale, figures)),
        "local": table(HEAD, day_rows(scale, figures, "local-day")),
        "loading": table(HEAD, loading_rows(scale, figures)),
        "scans": table(["Scan", "Our files", *HEAD[2:]], scan_rows(figures)),
        "metrics": table(metric_head(scale), metric_rows(figures)),
        "wikis": table(HEAD, wiki_rows(figures)),
        "runs": table(["Run", "Wall time", "CPU time", "Peak memory", "Work"], run_rows(figures)),
        "projection": table(["Ten billion rows", "Projected"], projection_rows(figures)),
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
