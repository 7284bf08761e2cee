#!/bin/sh
# Programs that were linked with Open MPI 4.1's and 5.0's own libraries run through ferry-run, under both launchers.
set -eu
# shellcheck source=c_tests/openmpi/common
. "$SOURCE/common"
ferry_run=$TREE/bin/ferry-run
# link_program COMPILER ARGUMENT...: as conda-forge links.
link_program() {
    "$@" -I"$include_directory" -I"$SOURCE/.." -L"$library_directory" -l:libmpi.so.40 \
        -Wl,-z,now,--allow-shlib-undefined,--disable-new-dtags,-rpath,"$library_directory" 2>warnings || { cat warnings && exit 1; }
}
run_program() {
    "$MPIEXEC" -n "$RANKS" "$ferry_run" "$@" 2>errors || { cat errors && exit 1; }
    ! grep . errors
}

find_open_mpi debian-openmpi
cp "$SOURCE/../abi/print_library.c" print_library.cpp
# Open MPI 5.0 has no C++ library.
[ ! -e "$library_directory/libmpi_cxx.so.40" ] || cxx_library=-l:libmpi_cxx.so.40
link_program c++ print_library.cpp ${cxx_library:+"$cxx_library"} -o cxx_program
run_program ./cxx_program >output && grep 'parent: Ferry.*Open MPI ABI' output
link_program gfortran -DOPEN_MPI -I"$SOURCE/../fortran" "$SOURCE/../fortran/handles.F90" -o fortran_program \
    -l:libmpi_usempif08.so.40 -l:libmpi_usempi_ignore_tkr.so.40 -l:libmpi_mpifh.so.40
run_program ./fortran_program

find_open_mpi openmpi
for flag in -pie -no-pie; do
    link_program cc $flag "$SOURCE/extensions.c" -o extensions
    run_program ./extensions
done
link_program cc "$SOURCE/../abi/print_library.c" -o print_library
run_program ./print_library spawn >output && grep 'child: Ferry' output
"$prefix/bin/mpirun" --allow-run-as-root --oversubscribe -n "$RANKS" "$ferry_run" ./extensions

# A library that is loaded later, as by Python, has no copies of the predefined objects.
link_program cc -shared -fPIC -Dmain=run_plugin "$SOURCE/extensions.c" -o plugin.so
cat >load.c <<'END'
#include <dlfcn.h>
int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "run_plugin"))(); }
END
cc load.c -o load -ldl
run_program ./load
