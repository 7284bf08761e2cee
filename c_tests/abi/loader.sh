#!/bin/sh
# ferry-run replaces other MPI libraries however they are loaded, and explains why a program cannot run.
# The other libraries are mocks, which abort when they are loaded.
set -eu
ferry_run=$TREE/bin/ferry-run
mkdir other
cat >mock.c <<'END'
#include <stdlib.h>
__attribute__((constructor)) static void abort_on_load(void) { abort(); }
END
for name in MPI_Init MPI_Finalize MPI_Comm_get_parent MPI_Comm_spawn MPI_Comm_disconnect MPI_Get_library_version \
    MPIX_Unknown _ZN3MPI4InitEv; do
    echo "void $name(void) {}"
done >>mock.c
echo 'int _ZN3MPI10COMM_WORLDE = 1;' >>mock.c
cc -c -fPIC mock.c
cc -c -fPIC -I"$TREE/include" "$SOURCE/print_library.c"
for name in libmpi.so.12 libmpich.so.12 libmpicxx.so.12 libmpifort.so.12 libmpi_abi.so.1 libmpi.so.40 libmpi.so.20; do
    cc -shared mock.o -Wl,-soname,$name -o other/$name
done
ln -s libmpi.so.12 other/libmpi.so
# As conda-forge links: DT_RPATH has precedence over LD_LIBRARY_PATH.
link_program() { cc -Wl,--no-as-needed,--disable-new-dtags,-z,now,-rpath,"$PWD/other:$PWD" "$@"; }

link_program print_library.o other/libmpifort.so.12 other/libmpicxx.so.12 other/libmpi.so.12 -o program
link_program print_library.o other/libmpich.so.12 -o debian_program
"$MPIEXEC" --check -n "$RANKS" "$ferry_run" ./debian_program | grep 'parent: Ferry'
"$MPIEXEC" -n 1 "$ferry_run" ./program spawn | grep 'child: Ferry'
"$ferry_run" "$MPIEXEC" -n 1 "$ferry_run" sh -c ./program | grep 'parent: Ferry'

cat >load.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    static char version[8192];
    int length;
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    if (!library) return puts("dlopen failed") < 0;
    ((int (*)(char *, int *))dlsym(library, "MPI_Get_library_version"))(version, &length);
    return puts(version) < 0;
}
END
cc load.c -o load -ldl
link_program -shared print_library.o other/libmpi.so.12 -o plugin.so
for library in ./plugin.so "$PWD/other/libmpi.so" other/libmpi.so.12 libmpi.so; do
    "$ferry_run" ./load "$library" | grep 'Ferry.*MPICH ABI'
done
if [ -e "$TREE/lib/libmpi_abi.so.1" ]; then
    link_program -shared print_library.o other/libmpi_abi.so.1 -o standard_plugin.so
    "$ferry_run" ./load ./standard_plugin.so | grep 'Ferry.*standard ABI'
fi
if [ -e "$TREE/lib/ferry/libmpi.so.40" ]; then
    link_program -shared print_library.o other/libmpi.so.40 -o open_mpi_plugin.so
    "$ferry_run" ./load ./open_mpi_plugin.so | grep 'Ferry.*Open MPI ABI'
    link_program load.c other/libmpi.so.40 -o load_again -ldl
    "$ferry_run" ./load_again libmpi.so | grep 'Ferry.*Open MPI ABI'
fi

# A library may have initial-exec TLS, as jemalloc does, and may define MPIX_ functions.
cat >helper.c <<'END'
__attribute__((tls_model("initial-exec"))) __thread char cache[6000];
char MPIX_Unknown(void) { return cache[0]; }
END
cc -shared -fPIC helper.c -Wl,-soname,libhelper.so -o libhelper.so
echo 'void MPIX_Unknown(void); void call_extension(void) { MPIX_Unknown(); }' | cc -c -fPIC -x c - -o extension.o
link_program print_library.o extension.o other/libmpi.so.12 libhelper.so -o with_helper
"$ferry_run" ./with_helper 2>errors | grep 'parent: Ferry'
[ ! -s errors ]

# expect_failure PROGRAM PATTERN: the job prints one line.
expect_failure() {
    status=0
    "$MPIEXEC" -n "$RANKS" "$ferry_run" "$1" >output 2>&1 || status=$?
    cat output
    [ $status = 127 ] && [ "$(wc -l <output)" = 1 ] && grep -q "$2" output
}
link_program -shared extension.o other/libmpi.so.12 -Wl,-soname,libsolver.so -o libsolver.so
link_program print_library.o libsolver.so other/libmpi.so.12 -o with_extension
expect_failure ./with_extension "libsolver.so needs MPIX_Unknown, .*Ferry's mpicc"
link_program print_library.o other/libmpi.so.20 -o for_open_mpi
expect_failure ./for_open_mpi "for_open_mpi needs libmpi.so.20, .*Open MPI 2.*Ferry's mpicc"
echo 'extern int _ZN3MPI10COMM_WORLDE; int main(void) { return _ZN3MPI10COMM_WORLDE; }' >bindings.c
link_program bindings.c other/libmpicxx.so.12 -o with_bindings
expect_failure ./with_bindings 'needs _ZN3MPI10COMM_WORLDE, one of the C++ bindings'
echo 'void MPIR_Init_thread(void) {} int main(void) { return 0; }' | cc -x c - -o static_mpich
expect_failure ./static_mpich 'linked statically: relink'

# The program continues after a failed dlopen, and runs with a missing function that it does not call.
"$ferry_run" ./load ./libsolver.so 2>errors | grep 'dlopen failed'
grep 'libsolver.so needs MPIX_Unknown' errors
link_program -Wl,-z,lazy print_library.o extension.o other/libmpi.so.12 -o lazy
LD_BIND_NOW='' "$ferry_run" ./lazy 2>errors | grep 'parent: Ferry'
grep 'will fail if it calls MPIX_Unknown' errors

for flag in --check --profile '--trace trace.json'; do
    # shellcheck disable=SC2086 # a flag and its value
    if "$MPIEXEC" $flag -n "$RANKS" true 2>errors; then exit 1; fi
    grep -e "${flag% *} had no effect, because no rank initialized MPI with Ferry" errors
done
FERRY_CHECK=1 "$MPIEXEC" -n "$RANKS" true
