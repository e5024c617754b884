"""The cases. Each returns its figures by name, and raises BenchError if the rows are wrong."""

from collections.abc import Callable
from pathlib import Path

from bench import PROGRAMS
from bench.lab import DAY_30, FIRST_DAY, Lab
from bench.live import follow_latency, follow_soak
from bench.measure import BenchError, Figure, bytes_in, files_in, run, settle
from bench.metrics import metrics
from bench.warehouse import Fingerprint, Warehouse, remove, require_same
from bench.wikis import WIKI_CASES

Figures = dict[str, Figure]
MODES = ("merge-on-read", "copy-on-write")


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


def day_changes(warehouse: Warehouse) -> Fingerprint:
    """Spark's control_map is simpler than ours."""
    return warehouse.fingerprint(since=FIRST_DAY, ignore=("control_map",))


def full_day(lab: Lab, warehouse: Warehouse, rows: int, *options: str) -> Figure:
    figure = time_day(lab, warehouse, lab.day(rows, *options))
    figure.details["changes"] = day_changes(warehouse)
    return figure


def spark_days(lab: Lab, rows: int, modes: tuple[str, ...]) -> list[Figure]:
    ours, theirs, day = lab.table(rows), lab.spark_table(rows), lab.day(rows)
    ours.restore()
    lab.ingest(ours, day, "--day", FIRST_DAY)
    expected = day_changes(ours)
    figures = []
    for mode in modes:
        theirs.restore()
        settle(theirs.path, day)
        scripts = ("day_events", "day_patches", "day_merges")
        figure = lab.spark.run(theirs.path, *scripts, events=day, day=FIRST_DAY, mode=mode)
        figure.details["changes"] = day_changes(theirs)
        require_same(f"mwhist's day and Spark's ({mode})", expected, figure.details["changes"])
        figures.append(figure)
    remove(theirs.path)
    return figures


def reconcile_large(lab: Lab) -> Figures:
    return {"reconcile-large": time_reconcile(lab, lab.scale.large)}


def day_large(lab: Lab) -> Figures:
    return {"day-large": full_day(lab, lab.table(lab.scale.large), lab.scale.large)}


def batch(lab: Lab) -> Figures:
    warehouse, events = lab.table(lab.scale.large), lab.batch()
    return {"batch": lab.repeat_on(warehouse, lambda: lab.ingest(warehouse, events), events)}


def day_many_files(lab: Lab) -> Figures:
    warehouse = lab.table_of_many_files()
    figure = full_day(lab, warehouse, lab.scale.large)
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


def floor(lab: Lab) -> Figures:
    day = lab.day(lab.scale.medium)
    settle(day)
    command = (PROGRAMS / "floor", day, lab.scratch / "floor", lab.cores)
    return {"floor": lab.repeat(lambda: run(*command))}


def day_medium(lab: Lab) -> Figures:
    return {"day-medium": full_day(lab, lab.table(lab.scale.medium), lab.scale.medium)}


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
        reconcile_large,
        day_large,
        batch,
        day_many_files,
        reconcile_medium,
        day_no_patches,
        day_30,
        metrics,
        dumps,
        floor,
        day_medium,
        follow_latency,
        follow_soak,
        spark_reconcile,
        spark_day_medium,
        compaction,
        day_small,
        spark_day_small,
        invariance,
    )
} | WIKI_CASES
