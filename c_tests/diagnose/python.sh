#!/bin/sh
# Every kind of report names the Python file and line. PYTHON may name an interpreter that has mpi4py and NumPy.
set -eu
if [ -z "${PYTHON:-}" ]; then
    python3 -m venv python
    PYTHON=python/bin/python
    "$PYTHON" -m pip -q install --no-compile mpi4py==4.1.2 numpy
fi
export LD_LIBRARY_PATH="$TREE/lib" OPENBLAS_NUM_THREADS=2

# check_report FUNCTION EXPECTED_STATUS EXPECTED_TEXT [FLAG...]
check_report() {
    name=$1 expected_status=$2 expected_text=$3 status=0
    shift 3
    "$MPIEXEC" -n 2 -bind-to none "$@" "$PYTHON" "$SOURCE/mistakes.py" "$name" >report 2>&1 || status=$?
    cat report
    line=$(grep -n "# $name\$" "$SOURCE/mistakes.py" | cut -d: -f1)
    [ "$status" = "$expected_status" ]
    grep -q "$expected_text mistakes.py:$line in $name" report
    if grep 'mpi4py\|libpython' report; then exit 1; fi
}

check_report receive_first 35 'rank 1: MPI_Mprobe at'
check_report poll_wrong_tag 110 'rank 1: MPI_Test at' --timeout $((2 * ${TIMEOUT_FACTOR:-1}))
check_report send_invalid_address 139 '^ '
check_report send_invalid_rank 6 'called at'
check_report receive_wrong_type 1 'MPI_Sendrecv\(_c\)\? at' --check
check_report arrive_late 0 'waiting for rank [01] in MPI_Barrier at' --profile
"$MPIEXEC" -n 2 "$PYTHON" "$SOURCE/mistakes.py" poll_beside_gil_holder
