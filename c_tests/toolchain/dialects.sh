#!/bin/sh
# mpi.h compiles without warnings in old and new C and C++ standards, and the C++ wrapper links.
set -eu
cat >version.c <<'END'
#include <mpi.h>
int main(void) {
    int major, minor;
    MPI_Get_version(&major, &minor);
    return major != MPI_VERSION || minor != MPI_SUBVERSION;
}
END
for standard in c89 c11; do
    "$MPICC" -std=$standard -pedantic -Wall -Wextra -Wstrict-prototypes -Werror version.c -o version
    ./version
done
command -v c++ >/dev/null || exit 0
for standard in c++98 c++20; do
    "${MPICC%/*}/mpicxx${MPICC##*/mpicc}" -x c++ -std=$standard -pedantic -Wall -Wextra -Werror version.c -o version
    ./version
done
