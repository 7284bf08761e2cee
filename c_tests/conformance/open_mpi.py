"""Open MPI's ABI: Ferry's own tests with Open MPI's headers, and packaged binaries that were built for Open MPI."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import packaged
from harness import CONFORMANCE_DIRECTORY, Case, Setup, fetch_third_party, run_build_step
from packaged import INPUT_DIRECTORY, SINGLE_THREADED, Application

# For the reference runs, on Open MPI 4.1 or 5.0: shared memory only, as any user, with more ranks than cores.
OPEN_MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def list_own_cases(setup: Setup) -> Iterator[Case]:
    suites_directory = CONFORMANCE_DIRECTORY.parent
    arguments = ["--tree", str(setup.tree), "--abi", "openmpi", "--group", "default", "--group", "fortran"]
    names = subprocess.check_output([suites_directory / "run", *arguments, "--list"], text=True).splitlines()
    for suite in sorted({name.split("/")[0] for name in names if "/" in name}):
        case = Case(f"openmpi/c_tests/{suite}", 0, suites_directory / "run", [suite, *arguments], timeout_seconds=1800)
        case.environment = {"LD_LIBRARY_PATH": ""}
        yield case
    # The Fortran tests default to Debian's modules, and the C tests to the header of Open MPI 5.0.
    case = Case("openmpi/c_tests/fortran-5.0", 0, suites_directory / "run", ["fortran", *arguments])
    case.environment = {"LD_LIBRARY_PATH": "", "OPENMPI": "openmpi", "TEST_PROGRAMS": f"{setup.tree}/tests/5.0"}
    yield case


def get_debian_environment(prefix: Path) -> dict[str, str]:
    """Returns the variables that relocate the unpacked packages."""
    libraries = next(prefix.glob("lib/*/libmpi.so.40")).parent
    return {
        "LD_LIBRARY_PATH": f"{libraries}:{libraries}/blas:{libraries}/lapack",
        "PYTHONPATH": str(prefix / "lib/python3/dist-packages"),
        "GMXLIB": str(prefix / "share/gromacs/top"),
        "OPAL_PREFIX": str(prefix),
        "OPAL_LIBDIR": str(libraries / "openmpi/lib"),
        "OPAL_SYSCONFDIR": str(prefix.parent / "etc/openmpi"),
    }


def list_mpi4py_cases(setup: Setup, prefix: Path) -> Iterator[Case]:
    tests = fetch_third_party("debian-mpi4py-tests")
    environment = get_debian_environment(prefix) | SINGLE_THREADED
    for module in sorted(file.stem for file in tests.glob("test_*.py")):
        name = f"openmpi/mpi4py/{module}"
        arguments = ["/usr/bin/python3", str(tests / "runtests.py"), "-q", "--no-builddir", f"-i^{module}$"]
        for rank_count in (1, 2, 3):
            case = Case(name, rank_count, setup.tree / "bin/ferry-run", arguments, environment=environment)
            yield packaged.require_only_ferry(case, setup)


def prepare_gromacs_input(prefix: Path, build_directory: Path) -> Path:
    run_input = build_directory / "water.tpr"
    if not run_input.exists():
        variables = [f"{name}={value}" for name, value in get_debian_environment(prefix).items()]
        gmx = ["env", *variables, str(prefix / "bin/gmx_d"), "-nobackup"]
        shutil.copy(INPUT_DIRECTORY / "water.top", build_directory)
        # Twice the edge of the equilibrated box that it replicates, in nm.
        run_build_step(
            build_directory, [*gmx, "solvate", "-cs", "-box", "3.72412", "-o", "water.gro", "-p", "water.top"]
        )
        inputs = ["-f", str(INPUT_DIRECTORY / "water.mdp"), "-c", "water.gro", "-p", "water.top"]
        run_build_step(build_directory, [*gmx, "grompp", *inputs, "-o", run_input.name])
    return run_input


def list_debian_applications(prefix: Path, build_directory: Path) -> Iterator[Application]:
    environment = get_debian_environment(prefix)
    command = [str(prefix / "bin/lmp"), "-in", str(INPUT_DIRECTORY / "salt.lammps")]
    yield Application("lammps/salt", prefix, command, environment=environment)

    run_input = str(prepare_gromacs_input(prefix, build_directory))
    command = [str(prefix / "bin/gmx_mpi_d"), "mdrun", "-s", run_input, "-ntomp", "1", "-dlb", "no", "-notunepme"]
    # The line after these headings has the potential and kinetic energy.
    pattern = r"Potential +Kinetic En\..*\n(.*)"
    yield Application("gromacs/water", prefix, command, pattern, environment=environment, result_file="md.log")

    # The residuals and error counts of the summary.
    pattern = r"(?m)^(?:Success|HPL_(?:Anorm\w*|BnormI|Xnorm\w*)|PTRANS_residual|MPIRandomAccess\w*_Errors)=(.*)"
    sample = (prefix / "share/doc/hpcc/examples/_hpccinf.txt").read_text()
    for rank_count in (2, 4):
        # The sample has a matrix of order 1000 on a grid of 2 by 2 ranks.
        files = {"hpccinf.txt": build_directory / f"{rank_count}-hpccinf.txt"}
        files["hpccinf.txt"].write_text(re.sub(r"\d+(?=\s+Ps)", str(rank_count // 2), sample))
        command = [str(prefix / "bin/hpcc")]
        yield Application("hpcc", prefix, command, pattern, (rank_count,), environment, files, "hpccoutf.txt")

    yield from packaged.list_scalapack_applications(prefix, "openmpi-tests", environment, build_directory)


def list_cases(setup: Setup) -> Iterator[Case]:
    yield from list_own_cases(setup)
    build_directory = packaged.build_preload_libraries(setup)
    prefix = fetch_third_party("debian-openmpi-packages") / "usr"
    yield from list_mpi4py_cases(setup, prefix)
    python_applications = packaged.list_python_applications(fetch_third_party("conda-openmpi-packages"))
    for application in (
        *list_debian_applications(prefix, build_directory),
        *(application for application in python_applications if application.name in ("python/h5py", "python/petsc4py")),
    ):
        yield from packaged.list_comparisons(setup, "openmpi/packages", application, OPEN_MPI_ENVIRONMENT)
