"""The suites other than MPICH's. Each function lists one suite's cases, building them if necessary."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness import MAKE, Case, Checker, Setup, create_output_checker, fetch_third_party, run_build_step

HDF5_TESTS = [
    *("t_mpi", "t_bigio", "testphdf5", "t_cache", "t_cache_image", "t_pread", "t_pshutdown", "t_prestart"),
    *("t_init_term", "t_shapesame", "t_filters_parallel"),
]
OSU_TWO_RANK_PROGRAMS = re.compile(r"osu_(.*latency.*|.*bw(_persistent)?)")
# These measure the network between hosts, and fail on a single host.
OSU_MULTI_HOST_PROGRAMS = ("osu_bw_fan_in", "osu_bw_fan_out")
OSU_WITHOUT_VALIDATION = re.compile(r"osu_(hello|init|i?barrier|(put|get)_.*)")


def list_mpi4py_cases(setup: Setup) -> Iterator[Case]:
    installation = fetch_third_party("mpi4py")
    for module in sorted(file.stem for file in installation.glob("test/test_*.py")):
        # An exception may name a single test: mpi4py/MODULE/CLASS.METHOD.
        prefix = f"mpi4py/{module}/"
        excluded = [f"-x{module}.{name.removeprefix(prefix)}" for name in setup.exceptions if name.startswith(prefix)]
        for ranks in (1, 2, 3):
            arguments = [str(installation / "test/main.py"), "-q", *excluded, module]
            environment = {"MPI4PY_LIBMPI": str(setup.tree / "lib/libmpi.so.12"), "OPENBLAS_NUM_THREADS": "1"}
            yield Case(f"mpi4py/{module}", ranks, installation / "bin/python", arguments, environment=environment)


def allow_missing_finalize(check_result: Checker) -> Checker:
    """For a program whose ranks exit at different times without MPI_Finalize, which ends its job with status 1."""

    def check_leniently(status: int, output: str, directory: Path) -> str | None:
        is_missing_finalize = status == 1 and "exited with status 0 without calling MPI_Finalize" in output
        return check_result(0 if is_missing_finalize else status, output, directory)

    return check_leniently


def list_osu_cases(_setup: Setup) -> Iterator[Case]:
    for program in sorted(fetch_third_party("osu").glob("osu_*")):
        name = program.name
        if name in OSU_MULTI_HOST_PROGRAMS:
            continue
        arguments = [] if name in ("osu_hello", "osu_init") else ["-i", "4", "-x", "1"]
        validates = not OSU_WITHOUT_VALIDATION.fullmatch(name)
        check_result = create_output_checker(*["Pass"] * validates, rejected=("Fail", "FAIL"))
        if validates and re.match("osu_(acc|cas|fop)", name):
            arguments, check_result = [*arguments, "-c"], create_output_checker("passed", rejected=("fail", "FAIL"))
            if name == "osu_fop_latency":
                # Without a fence, the target's check of one result races with the origin's next operation.
                arguments += ["-s", "fence"]
        elif validates:
            arguments += ["-c", "-u", "1", "-m", ":262144"]
        if name == "osu_latency_mt":
            arguments, check_result = [*arguments, "-t", "2:2"], allow_missing_finalize(check_result)
        # The neighbourhood benchmarks need more than two ranks.
        group_sizes = (3, 5, 8) if "neighbor" in name else (2, 3, 5, 8)
        for ranks in (
            (2,)
            if OSU_TWO_RANK_PROGRAMS.fullmatch(name)
            else (2, 8)
            if name in ("osu_mbw_mr", "osu_multi_lat")
            else group_sizes
        ):
            yield Case(f"osu/{name}", ranks, program, arguments, check_result)


def list_imb_cases(_setup: Setup) -> Iterator[Case]:
    short_run = ["-iter", "10", "-msglog", "0:20"]
    for name, ranks, arguments in [
        ("IMB-MPI1", 4, short_run),
        ("IMB-NBC", 2, short_run),
        ("IMB-RMA", 2, short_run),
        ("IMB-P2P", 2, short_run),
        ("IMB-MT", 2, ["-repeat", "10", "-count", "1,1000,100000", "-thread_level", "multiple", "-check", "on"]),
    ]:
        check_result = create_output_checker("Benchmarking", rejected=("ERROR", "FAILED"))
        environment = {"OMP_NUM_THREADS": "2", "LD_PRELOAD": str(fetch_third_party("intel-openmp") / "lib/libiomp5.so")}
        yield Case(
            f"imb/{name}", ranks, fetch_third_party("imb") / name, arguments, check_result, environment=environment
        )


def list_netpipe_cases(_setup: Setup) -> Iterator[Case]:
    program = fetch_third_party("netpipe") / "usr/bin/NPmpich2"
    for mode in ([], ["-a"], ["-S"]):
        arguments = ["-i", "-n", "5", "-u", "4194304", *mode]
        yield Case(
            "netpipe/integrity",
            2,
            program,
            arguments,
            create_output_checker("Integrity check passed", rejected=("failed",)),
        )


def list_hpcc_cases(setup: Setup) -> Iterator[Case]:
    def build_suite(root: Path) -> None:
        template = (root / "hpl/setup/Make.Linux_PII_CBLAS").read_text()
        overrides = (
            f"MPinc =\nMPlib =\nLAlib = -lopenblas\nCC = {setup.mpicc}\nLINKER = $(CC)\nCCFLAGS = $(HPL_DEFS) -O2\n"
        )
        (root / "hpl/Make.ferry").write_text(template + overrides)
        run_build_step(root, [*MAKE, "arch=ferry"])

    def check_result(status: int, _output: str, directory: Path) -> str | None:
        if status:
            return f"exit status {status}"
        report = (directory / "hpccoutf.txt").read_text()
        errors = re.findall(r"(?m)^.*(?:FAILED|Success=0|RandomAccess\w*_Errors=[1-9]).*$", report)
        return None if "Success=1" in report and not errors else f"it reports {errors}"

    with setup.lock_build("hpcc", build_suite) as root:
        files = {"hpccinf.txt": root / "_hpccinf.txt"}
    yield Case("hpcc/hpcc", 4, root / "hpcc", [], check_result, environment={"OPENBLAS_NUM_THREADS": "1"}, files=files)


def list_hdf5_cases(setup: Setup) -> Iterator[Case]:
    def build_suite(root: Path) -> None:
        options = ["--enable-parallel", "--disable-shared", "--disable-hl", "--disable-tools"]
        run_build_step(root, ["./configure", *options, "--enable-optimization=none", f"CC={setup.mpicc}", "CFLAGS=-w"])
        run_build_step(root, [*MAKE, "-C", "src"])
        run_build_step(root, [*MAKE, "-C", "test", "libh5test.la"])
        run_build_step(root, [*MAKE, "-C", "testpar", *HDF5_TESTS])

    with setup.lock_build("hdf5", build_suite) as root:
        programs = root / "testpar"
    for name in HDF5_TESTS:
        check_result = create_output_checker(rejected=("*FAILED*", "***PHDF5 ERROR***"))
        case = Case(f"hdf5/{name}", 6, programs / name, [], check_result, timeout_seconds=1200)
        if name == "t_cache_image":
            # It re-executes itself from the working directory.
            case.files = {name: case.program}
            # It takes 20 CPU minutes, mostly in HDF5's consistency checks.
            case.timeout_seconds = 3600
        if name == "t_prestart":
            # It reads the file that t_pshutdown writes.
            case.files = {"shutdown.h5": programs / "shutdown.h5"}
        if name == "t_pshutdown":
            case.environment = {"HDF5_PARAPREFIX": str(programs)}
        yield case
