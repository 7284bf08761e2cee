#!/bin/sh
# ferry-run overrides the rpath of programs built for libraries with MPICH's ABI.
set -eu
cat >print_version.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(void) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length, ranks;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Get_library_version(version, &length);
    printf("%d ranks on %s\n", ranks, version);
    return MPI_Finalize();
}
END
for library in mpich mvapich intel; do
    library_prefix=$("$SOURCE/../../scripts/fetch-third-party" $library)
    # Intel's mpicc links C programs to the Fortran library, and mpicxx links to the C++ library.
    cc print_version.c -o $library -I"$library_prefix/include" -L"$library_prefix/lib" \
        -Wl,--no-as-needed -lmpifort -lmpicxx -lmpi -Wl,-z,now,--allow-shlib-undefined,--disable-new-dtags,-rpath,"$library_prefix/lib"
done
mkdir 'a b:c' && cp -R "$TREE/bin" "$TREE/lib" 'a b:c'
for prefix in "$TREE" 'a b:c'; do
    for library in mpich mvapich intel; do
        "$MPIEXEC" -n "$RANKS" "$prefix/bin/ferry-run" ./$library | grep "$RANKS ranks on Ferry"
    done
done
"$("$SOURCE/../../scripts/fetch-third-party" mpich)/bin/mpiexec" -n "$RANKS" "$TREE/bin/ferry-run" ./mpich | grep "$RANKS ranks on Ferry"

# Hydra, unlike Ferry's mpiexec, cannot set variables for spawned ranks.
mpich=$("$SOURCE/../../scripts/fetch-third-party" mpich)
cc "$SOURCE/print_library.c" -o print_library -I"$mpich/include" -L"$mpich/lib" -lmpi -Wl,--disable-new-dtags,-rpath,"$mpich/lib"
"$mpich/bin/mpiexec" -n 1 "$TREE/bin/ferry-run" ./print_library spawn | grep 'child: Ferry'

# Without ferry-run, the program runs on MPICH, which performs no check.
if "$MPIEXEC" --check -n 1 ./mpich 2>errors; then exit 1; fi
grep -e '--check had no effect, because the ranks loaded another MPI library' errors

# Ferry's audit module causes no reports.
"$TREE/bin/ferry-run" valgrind --quiet --error-exitcode=1 ./print_library | grep 'parent: Ferry'
