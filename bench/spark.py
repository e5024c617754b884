"""The driver's end of peer/server.py."""

import json
import subprocess
from pathlib import Path

from bench import DATABASE, ROOT, TABLE
from bench.measure import BenchError, Figure


class Spark:
    """Starts on first use."""

    def __init__(self, cores: int, memory: str, java_options: str, scratch: Path) -> None:
        server = ROOT / "bench/peer/server.py"
        self.command = [
            str(part)
            for part in (ROOT / "dev", "spark", server, cores, memory, java_options, scratch)
        ]
        self.process: subprocess.Popen[str] | None = None

    def run(self, warehouse: Path, *scripts: str, **values: object) -> Figure:
        if self.process is None:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        assert self.process.stdin
        assert self.process.stdout
        request = {
            "warehouse": warehouse,
            "scripts": scripts,
            "values": {"database": DATABASE, "table": TABLE, **values},
        }
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        if not answer:
            self.stop()
            raise BenchError(f"Spark failed in {', '.join(scripts)}")
        steps = json.loads(answer)
        seconds = sum(step_seconds for _, step_seconds, _ in steps)
        return Figure(seconds, all_seconds=[seconds], details={"steps": steps})

    def stop(self) -> None:
        if self.process is not None:
            self.process.communicate()
            self.process = None
