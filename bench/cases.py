"""The cases. Each returns its figures by name, and raises BenchError if the rows are wrong."""

from collections.abc import Callable
from pathlib import Path

from bench import PROGRAMS
from bench.lab import DAY_30, FIRST_DAY, LOCAL, Lab
from bench.live import follow_latency, follow_soak
from bench.measure import BenchError, Figure, bytes_in, files_in, run, settle
from bench.metrics import metrics, metrics_at_scale
from bench.scans import scans, spark_scans
from bench.warehouse import Fingerprint, Warehouse, remove, require_same
from bench.wikis import WIKI_CASES

Figures = dict[str, Figure]
Job = Callable[[], Figure]
MODES = ("merge-on-read", "copy-on-write")
# A restoration also brings back other pages' revisions of its title, but not in Spark's job.
NOT_ON_JOINED_PAGE = """hash(wiki_id, page_id) NOT IN (
    SELECT hash(wiki_id, restored.page_id)
    FROM (FROM data WHERE event_type = 'restore' AND source = 'events') restored
    JOIN (FROM data WHERE event_type = 'delete') deleted USING (wiki_id, page_title_historical)
    WHERE deleted.page_id != restored.page_id)"""


def time_day(lab: Lab, warehouse: Warehouse, day: Path) -> Figure:
    return lab.repeat_on(warehouse, lambda: lab.ingest(warehouse, day, "--day", day.name), day)


def time_reconcile(lab: Lab, rows: int) -> Figure:
    """Leaves the table as the base of the days that follow."""
    warehouse, snapshot = lab.warehouse(f"mwhist-{rows}"), lab.snapshot(rows)
    warehouse.clear()
    settle(snapshot)
    figure = lab.repeat(lambda: lab.reconcile(warehouse, snapshot))
    figure.details["table"] = warehouse.sizes()
    warehouse.save()
    return figure


def day_changes(warehouse: Warehouse, where: str = "true") -> Fingerprint:
    """Spark's control_map is simpler than ours."""
    return warehouse.fingerprint(since=FIRST_DAY, ignore=("control_map",), where=where)


def first_day(lab: Lab, warehouse: Warehouse, events: Path, cold: bool = False) -> Job:
    def job() -> Figure:
        lab.afresh(warehouse, events, cold=cold)
        figure = lab.ingest(warehouse, events, "--day", FIRST_DAY)
        figure.details |= {"changes": day_changes(warehouse), "growth": warehouse.growth()}
        return figure

    return job


def floor(lab: Lab, day: Path) -> Job:
    def job() -> Figure:
        remove(lab.scratch / "floor")
        settle(day)
        return run(PROGRAMS / "floor", day, lab.scratch / "floor", lab.cores)

    return job


def full_day(lab: Lab, warehouse: Warehouse, rows: int, *options: str) -> Figure:
    return lab.repeat(first_day(lab, warehouse, lab.day(rows, *options)))


def day_jobs(lab: Lab, table: Callable[[int], Warehouse], *options: str) -> dict[str, Job]:
    """The floor, the full day, and the thin days that the projection is made from."""
    medium, large = lab.scale.medium, lab.scale.large
    day = lab.day(medium, *options)
    jobs = {"floor": floor(lab, day), "day-medium": first_day(lab, table(medium), day)}
    if not lab.scale.has_large:
        return jobs
    day, thin = lab.day(large, *options), lab.thin_day(large, *options)
    return jobs | {
        "day-large": first_day(lab, table(large), day),
        "day-large-cold": first_day(lab, table(large), day, cold=True),
        "day-thin-medium": first_day(lab, table(medium), lab.thin_day(medium, *options)),
        "day-thin-cold": first_day(lab, table(large), thin, cold=True),
    }


def spark_days(lab: Lab, rows: int, modes: tuple[str, ...]) -> list[Figure]:
    ours, theirs, day = lab.table(rows), lab.spark_table(rows), lab.day(rows)
    ours.restore()
    lab.ingest(ours, day, "--day", FIRST_DAY)
    expected = day_changes(ours, NOT_ON_JOINED_PAGE)
    figures = []
    for mode in modes:
        theirs.restore()
        settle(theirs.path, day)
        scripts = ("day_events", "day_patches", "day_merges")
        figure = lab.spark.run(theirs.path, *scripts, events=day, day=FIRST_DAY, mode=mode)
        figure.details["changes"] = day_changes(theirs, NOT_ON_JOINED_PAGE)
        require_same(f"mwhist's day and Spark's ({mode})", expected, figure.details["changes"])
        figures.append(figure)
    remove(theirs.path)
    return figures


def reconcile_large(lab: Lab) -> Figures:
    return {"reconcile-large": time_reconcile(lab, lab.scale.large)}


def days(lab: Lab) -> Figures:
    from_hive = first_day(lab, lab.table(lab.scale.medium), lab.hive_day())
    figures = lab.in_turns({"day-hive": from_hive} | day_jobs(lab, lab.table))
    changes = (figures[name].details["changes"] for name in ("day-hive", "day-medium"))
    require_same("the day from Hive's Parquet and from JSON", *changes)
    return figures


def local_days(lab: Lab) -> Figures:
    figures = lab.in_turns(day_jobs(lab, lab.local_table, LOCAL))
    return {f"local-{name}": figure for name, figure in figures.items()}


def batch(lab: Lab) -> Figures:
    warehouse, events = lab.table(lab.scale.large), lab.batch()
    return {"batch": lab.repeat_on(warehouse, lambda: lab.ingest(warehouse, events), events)}


def day_many_files(lab: Lab) -> Figures:
    warehouse = lab.table_of_many_files()
    figure = full_day(lab, warehouse, lab.scale.medium)
    warehouse.restore()
    figure.details["table"] = warehouse.sizes()
    return {"day-many-files": figure}


def reconcile_medium(lab: Lab) -> Figures:
    return {"reconcile-medium": time_reconcile(lab, lab.scale.medium)}


def day_no_patches(lab: Lab) -> Figures:
    figure = full_day(lab, lab.table(lab.scale.medium), lab.scale.medium, "--no-old-patches")
    if "snapshot" in figure.details["changes"]["written"]:
        raise BenchError("the day that should patch no old rows patched some")
    return {"day-no-patches": figure}


def day_30(lab: Lab) -> Figures:
    later, days = lab.table_after_29_days(), lab.light_days()
    return {
        "light-day-1": time_day(lab, lab.table(lab.scale.medium), days / FIRST_DAY),
        "light-day-30": time_day(lab, later, days / DAY_30),
    }


def dumps(lab: Lab) -> Figures:
    folder, listing = lab.dumps(), lab.scratch / "dump-files"
    largest_first = sorted(files_in(folder), key=lambda path: -path.stat().st_size)
    lab.scratch.mkdir(exist_ok=True)
    listing.write_text("\0".join(map(str, largest_first)))
    decode = ("xargs", "-0", "-a", listing, "-P", lab.cores, "-n", 4, "bzip2", "--test")
    warehouse = lab.warehouse("from-dumps")
    settle(folder)
    figures = {
        "bzip2": lab.repeat(lambda: run(*decode)),
        "reconcile-dumps": lab.repeat(lambda: lab.reconcile(warehouse, folder)),
    }
    figures["reconcile-dumps"].details["table"] = warehouse.sizes()
    figures["bzip2"].details["bytes"] = bytes_in(folder)
    return figures


def spark_reconcile(lab: Lab) -> Figures:
    rows = lab.scale.medium
    ours, theirs = lab.table(rows), lab.warehouse(f"spark-{rows}")
    settle(lab.snapshot(rows))
    figure = lab.spark_reconcile(theirs, lab.snapshot(rows))
    ours.restore()
    require_same("mwhist's reconcile and Spark's", ours.fingerprint(), theirs.fingerprint())
    figure.details["table"] = theirs.sizes()
    theirs.save()
    return {"spark-reconcile": figure}


def spark_day_medium(lab: Lab) -> Figures:
    figures = spark_days(lab, lab.scale.medium, MODES)
    return {f"spark-day-medium-{mode}": f for mode, f in zip(MODES, figures, strict=True)}


def compaction(lab: Lab) -> Figures:
    warehouse = lab.table_to_compact()
    warehouse.restore()
    before, rows = warehouse.sizes(), warehouse.fingerprint()

    def checked(engine: str, figure: Figure) -> Figure:
        require_same(f"{engine}'s compaction and its input", warehouse.fingerprint(), rows)
        figure.details |= {"before": before, "table": warehouse.sizes()}
        if figure.details["table"]["files"] >= before["files"]:
            raise BenchError(f"{engine}'s compaction left as many files as it found")
        return figure

    settle(warehouse.path)
    theirs = checked("Spark", lab.spark.run(warehouse.path, "compact"))
    ours = lab.repeat_on(warehouse, lambda: lab.mwhist(warehouse, "maintain", "rewrite-data-files"))
    return {"spark-compaction": theirs, "compaction": checked("mwhist", ours)}


def day_small(lab: Lab) -> Figures:
    return {"day-small": full_day(lab, lab.table(lab.scale.small), lab.scale.small)}


def spark_day_small(lab: Lab) -> Figures:
    [figure] = spark_days(lab, lab.scale.small, MODES[:1])
    return {f"spark-day-small-{MODES[0]}": figure}


def invariance(lab: Lab) -> Figures:
    """A reconcile and a day on one thread in little memory must give the usual table."""
    rows = lab.scale.small
    usual, tight, day = lab.table(rows), lab.warehouse("tight"), lab.day(rows)
    limits = ("--threads", 1, "--memory-limit", lab.scale.tight_memory)
    usual.restore()
    figures = {"tight-reconcile": lab.reconcile(tight, lab.snapshot(rows), *limits)}
    require_same("reconciles under two limits", usual.fingerprint(), tight.fingerprint())
    lab.ingest(usual, day, "--day", FIRST_DAY)
    figures["tight-day"] = lab.ingest(tight, day, "--day", FIRST_DAY, *limits)
    require_same(
        "days under two limits", usual.fingerprint(FIRST_DAY), tight.fingerprint(FIRST_DAY)
    )
    return figures


# Cases that share a day's events are neighbours, and Spark, which stays up, comes late.
CASES: dict[str, Callable[[Lab], Figures]] = {
    case.__name__.replace("_", "-"): case
    for case in (
        reconcile_medium,
        reconcile_large,
        day_no_patches,
        local_days,
        days,
        batch,
        day_30,
        metrics,
        metrics_at_scale,
        dumps,
        day_many_files,
        scans,
        follow_latency,
        follow_soak,
        spark_scans,
        spark_reconcile,
        spark_day_medium,
        compaction,
        day_small,
        spark_day_small,
        invariance,
    )
} | WIKI_CASES
QUICK_CASES = ("reconcile-medium", "dumps", "days", "scans")
