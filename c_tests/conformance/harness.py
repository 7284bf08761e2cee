"""Common code of the third-party suites: fetching, cached builds, and running one job."""

import fcntl
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

CONFORMANCE_DIRECTORY = Path(__file__).resolve().parent
MAKE = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}"]
# The exit status of `timeout` after it sent SIGTERM or SIGKILL.
TIMEOUT_STATUSES = (124, -9)

# Maps a job's exit status, output and working directory to a failure reason, or to None for a pass.
Checker = Callable[[int, str, Path], str | None]


class SetupError(Exception):
    """A suite could not be fetched or built."""


def create_output_checker(*expected: str, rejected: tuple[str, ...] = ()) -> Checker:
    def check_result(status: int, output: str, _directory: Path) -> str | None:
        errors = [f"exit status {status}"] if status else []
        errors += [f"the output does not contain {text!r}" for text in expected if text not in output]
        errors += [f"the output contains {text!r}" for text in rejected if text in output]
        return "; ".join(errors) or None

    return check_result


@dataclass
class Case:
    name: str
    # With 0 ranks, the program runs without a launcher.
    ranks: int
    program: Path
    arguments: list[str] = field(default_factory=list)
    check_result: Checker = field(default_factory=create_output_checker)
    timeout_seconds: float = 300
    environment: dict[str, str] = field(default_factory=dict)
    # Symbolic links to create in the job's working directory, by name.
    files: dict[str, Path] = field(default_factory=dict)
    # The wall time of the job, and what `check_result` adds to a verbose report.
    elapsed_seconds: float = 0
    note: str = ""

    @property
    def label(self) -> str:
        return " ".join([self.name, "-n", str(self.ranks), *self.arguments])[:160]


def fetch_third_party(name: str) -> Path:
    fetched = subprocess.run(
        [CONFORMANCE_DIRECTORY.parents[1] / "scripts/fetch-third-party", name],
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if fetched.returncode:
        raise SetupError(f"cannot fetch {name}")
    return Path(fetched.stdout.strip())


def run_build_step(directory: Path, command: list[str], check: bool = True) -> None:
    log = directory / "build.log"
    with log.open("a") as output:
        status = subprocess.run(command, cwd=directory, stdout=output, stderr=output, check=False).returncode
    if status and check:
        raise SetupError(f"{shlex.join(command)} failed; see {log}")


@dataclass
class Setup:
    tree: Path
    built_with: Path
    is_selected: Callable[[str], bool]
    exceptions: list[str]

    @property
    def mpicc(self) -> str:
        return str(self.built_with / "bin/mpicc")

    @contextmanager
    def lock_build(self, name: str, build: Callable[[Path], None], variant: str = "") -> Iterator[Path]:
        """Yields a copy of the source on which `build` has run, locked against other runs."""
        source = fetch_third_party(name)
        directory = source.parent / "built" / "_".join(self.built_with.parts[1:]) / (name + variant)
        directory.parent.mkdir(parents=True, exist_ok=True)
        with directory.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (directory / ".ready").exists():
                print(f"building {name}{variant} in {directory}", flush=True)
                shutil.rmtree(directory, ignore_errors=True)
                shutil.copytree(source, directory, symlinks=True)
                build(directory)
                (directory / ".ready").touch()
            yield directory

    def build_command(self, case: Case) -> list[str]:
        launcher = os.environ.get("MPIEXEC", str(self.tree / "bin/mpiexec"))
        flags = shlex.split(os.environ.get("MPIEXEC_FLAGS", ""))
        command = [str(case.program), *case.arguments]
        return [launcher, *flags, "-n", str(case.ranks), *command] if case.ranks else command

    def run_case(self, case: Case, timeout_seconds: float | None) -> tuple[str | None, str]:
        """Returns the failure reason, or None, and the output."""
        if not case.program.exists():
            return f"was not built; see {case.program.parent}/build.log", ""
        environment = os.environ | {"LD_LIBRARY_PATH": f"{self.tree}/lib:{self.tree}/lib/ferry"} | case.environment
        with tempfile.TemporaryDirectory() as working_directory, tempfile.TemporaryFile("w+", errors="replace") as log:
            for name, file in case.files.items():
                Path(working_directory, name).symlink_to(file)
            command = ["timeout", "-k", "3", str(timeout_seconds or case.timeout_seconds), *self.build_command(case)]
            start = time.monotonic()
            status = subprocess.run(
                command,
                cwd=working_directory,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                check=False,
            ).returncode
            case.elapsed_seconds = time.monotonic() - start
            log.seek(0)
            output = log.read(1 << 24)
            return "timed out" if status in TIMEOUT_STATUSES else case.check_result(
                status, output, Path(working_directory)
            ), output
