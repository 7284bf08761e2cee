"""Packaged binaries. Each runs through ferry-run, and again on its own MPI library for comparison."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import CONFORMANCE_DIRECTORY, Case, Setup, fetch_third_party, run_build_step

INPUT_DIRECTORY = CONFORMANCE_DIRECTORY / "packages"
SINGLE_THREADED = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# yield_when_idle.c needs MPICH to use UCX.
MPICH_ENVIRONMENT = {"MPIR_CVAR_CH4_NETMOD": "ucx", "UCX_TLS": "self,sm", "UCX_LOG_LEVEL": "error"}
# Libraries may order a reduction differently.
RELATIVE_TOLERANCE = 1e-8
ABSOLUTE_TOLERANCE = 1e-9
SCALAPACK_INPUTS = {
    "xdlu": "LU.dat",
    "xdllt": "LLT.dat",
    "xzqr": "QR.dat",
    "xsinv": "INV.dat",
    "xdnep": "NEP.dat",
    "xdgblu": "BLU.dat",
    "xCbtest": "BLACS/*.dat",
    "xFbtest": "BLACS/*.dat",
}


@dataclass
class Application:
    name: str
    # The prefix of the MPI library that it was built for.
    prefix: Path
    command: list[str]
    # Matches each line, or part of a line, whose numbers are compared.
    result_pattern: str = r"(?m)^result:.*"
    group_sizes: tuple[int, ...] = (2, 4)
    environment: dict[str, str] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    # The file that has the results, if the output does not.
    result_file: str | None = None

    def parse_results(self, output: str, directory: Path) -> list[float]:
        if self.result_file:
            output = (directory / self.result_file).read_text()
        text = " ".join(re.findall(self.result_pattern, output))
        return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", text)]


def list_python_applications(prefix: Path) -> Iterator[Application]:
    for name, script, group_sizes in [
        ("netcdf4", "netcdf_io.py", (2, 4)),
        ("h5py", "hdf5_io.py", (2, 4)),
        ("petsc4py", "petsc_solve.py", (2, 4)),
        ("process-pool", "process_pool.py", (1,)),
    ]:
        command = [str(prefix / "bin/python"), str(INPUT_DIRECTORY / script)]
        yield Application(f"python/{name}", prefix, command, group_sizes=group_sizes)


def list_cp2k_applications() -> Iterator[Application]:
    prefix = fetch_third_party("cp2k")
    # The package needs glibc 2.38, which it does not declare and Debian 12 does not have.
    loader = next(fetch_third_party("glibc").glob("*/sysroot/lib64/ld-linux*"))
    command = [loader, "--library-path", loader.parent, prefix / "bin/cp2k.psmp", INPUT_DIRECTORY / "water.inp"]
    yield Application(
        "cp2k/water",
        prefix,
        list(map(str, command)),
        r"(?m)^ (?:ENERGY|FORCES)\|.*",
        environment={"CP2K_DATA_DIR": str(prefix / "share/cp2k/data")},
    )


def list_lammps_applications() -> Iterator[Application]:
    prefix = fetch_third_party("lammps")
    yield Application("lammps/salt", prefix, [str(prefix / "bin/lmp"), "-in", str(INPUT_DIRECTORY / "salt.lammps")])


def write_short_input(source: Path, output_directory: Path, rank_count: int) -> Path:
    """Copies a tester's input file, with at most two values of each parameter other than the process grid."""
    text = re.sub(r"(?mi)^[3-9](?=\s+number of (?!process))", "2", source.read_text())
    # The BLACS testers abort on a grid that is larger than the job, and at the end of their auxiliary tests.
    text = re.sub(r"\d +Number of grids\n.*\n.*", f"2\n1 2\n{rank_count} {rank_count // 2}", text)
    text = re.sub(r"'T'(?= +Run AUX)", "'F'", text)
    path = output_directory / f"{rank_count}-{source.name}"
    path.write_text(text)
    return path


def list_scalapack_applications(
    prefix: Path, directory_name: str, environment: dict[str, str], build_directory: Path
) -> Iterator[Application]:
    testers = next(prefix.glob(f"lib/*/scalapack/{directory_name}"))
    libraries = testers.parents[1]
    environment = environment | {"LD_LIBRARY_PATH": f"{libraries}:{libraries}/blas:{libraries}/lapack"}
    # The counts of passed, skipped and failed tests.
    pattern = r"(?m)^ *\d+ tests .*|^.* TESTS: .*"
    for tester, inputs in SCALAPACK_INPUTS.items():
        for rank_count in (2, 4):
            files = {path.name: write_short_input(path, build_directory, rank_count) for path in testers.glob(inputs)}
            command = [str(testers / tester)]
            yield Application(f"scalapack/{tester}", prefix, command, pattern, (rank_count,), environment, files)


def check_mapped_libraries(directory: Path, tree: Path, rank_count: int) -> str | None:
    """Reads the files that record_maps.c wrote."""
    mapped = [
        set(re.findall(r"(?m)/.*/lib(?:mpi|open-pal|open-rte)[^/]*$", path.read_text()))
        for path in directory.glob("maps.*")
    ]
    if foreign := {library for libraries in mapped for library in libraries if not Path(library).is_relative_to(tree)}:
        return f"it mapped {', '.join(foreign)}"
    process_count = sum(map(bool, mapped))
    return None if process_count >= rank_count else f"{process_count} of {rank_count} ranks mapped Ferry"


def get_build_directory(setup: Setup) -> Path:
    return setup.tree / "tests/packages"


def build_preload_libraries(setup: Setup) -> Path:
    build_directory = get_build_directory(setup)
    build_directory.mkdir(parents=True, exist_ok=True)
    for source in INPUT_DIRECTORY.glob("*.c"):
        run_build_step(build_directory, ["cc", "-O", "-shared", "-fPIC", str(source), "-o", f"{source.stem}.so"])
    return build_directory


def require_only_ferry(case: Case, setup: Setup) -> Case:
    """Adds the check that the ranks map Ferry and no other MPI library."""
    check_result = case.check_result
    case.check_result = lambda status, output, directory: (
        check_result(status, output, directory) or check_mapped_libraries(directory, setup.tree, case.ranks)
    )
    case.environment = case.environment | {"LD_PRELOAD": str(get_build_directory(setup) / "record_maps.so")}
    return case


def create_comparison(
    setup: Setup, name: str, application: Application, rank_count: int, reference_environment: dict[str, str]
) -> Case:
    environment = SINGLE_THREADED | {"LD_LIBRARY_PATH": ""} | application.environment
    program, *arguments = application.command

    def check_result(status: int, output: str, directory: Path) -> str | None:
        if status:
            return f"exit status {status}"
        actual = application.parse_results(output, directory)
        expected: list[float] = []

        def read_reference(status: int, output: str, directory: Path) -> str | None:
            if status:
                return f"exit status {status}"
            expected.extend(application.parse_results(output, directory))
            return None if any(expected) else "no results"

        reference = Case(name, rank_count, Path(program), arguments, read_reference, files=application.files)
        reference.environment = environment | reference_environment
        error, reference_output = replace(setup, tree=application.prefix).run_case(reference, None)
        if error:
            return f"on its own library: {error}\n{reference_output[-1000:]}"
        case.note = f"{case.elapsed_seconds:.2f} s on Ferry, {reference.elapsed_seconds:.2f} s on its own library"
        pairs = zip(actual, expected, strict=False)
        are_close = all(math.isclose(*pair, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE) for pair in pairs)
        if len(actual) != len(expected) or not are_close:
            return f"the results are {actual}, but {expected} on its own library"
        return None

    case = Case(name, rank_count, setup.tree / "bin/ferry-run", application.command, check_result)
    case.environment, case.files = environment, application.files
    return require_only_ferry(case, setup)


def list_comparisons(
    setup: Setup, suite: str, application: Application, reference_environment: dict[str, str]
) -> Iterator[Case]:
    for rank_count in application.group_sizes:
        yield create_comparison(setup, f"{suite}/{application.name}", application, rank_count, reference_environment)


def list_cases(setup: Setup) -> Iterator[Case]:
    build_directory = build_preload_libraries(setup)
    reference_environment = MPICH_ENVIRONMENT | {"LD_PRELOAD": str(build_directory / "yield_when_idle.so")}
    for application in (
        *list_python_applications(fetch_third_party("python-packages")),
        *list_cp2k_applications(),
        *list_lammps_applications(),
        *list_scalapack_applications(fetch_third_party("scalapack") / "usr", "mpich-tests", {}, build_directory),
    ):
        yield from list_comparisons(setup, "packages", application, reference_environment)
