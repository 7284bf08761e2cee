#!/bin/sh
# The wrapper accepts MPICH's and Open MPI's query flags, uses the selected compiler, and forwards arguments unchanged.
set -eu
unset FERRY_CC MPICH_CC OMPI_CC
# check_output PATTERN ARGUMENT...
check_output() {
    pattern=$1 && shift
    actual=$("$MPICC" "$@")
    # shellcheck disable=SC2254 # it is a pattern
    case $actual in $pattern) ;; *) echo "mpicc $*: '$actual' does not match '$pattern'" && exit 1 ;; esac
}
for flag in -show --showme -showme -link-info -link_info; do check_output 'cc -I*include* -L*lib* -lmpi*' $flag; done
for flag in -showme:link --showme:link -show-link-info; do check_output '-L*lib* -lmpi*' $flag; done
for flag in -showme:compile --showme:compile -show-compile-info; do check_output '-I*include*' $flag; done
check_output 'cc -I* a.c' -compile-info a.c
check_output 'cc -I* -c "a b.c"' -show -c 'a b.c'
check_output 'cc -I* a.o -Xlinker -E -L* -lmpi*' -show a.o -Xlinker -E
check_output 'mpi_abi' -mpi_abi --showme:libs
check_output '*include*' --showme:incdirs
check_output '*lib*' --showme:libdirs
check_output 'mpi*' --showme:libs
check_output 'Ferry [0-9]*.*.* (Language: C)' --showme:version
check_output 'ccache gcc -I*' -cc='ccache gcc' -show
for variable in OMPI_CC MPICH_CC FERRY_CC; do
    export "$variable=from-$variable"
    check_output "from-$variable" --showme:command
done

printf '#!/bin/sh\nprintf "<%%s>" "$@"\n' >'my cc' && chmod +x 'my cc'
export FERRY_CC="$PWD/my cc"
# shellcheck disable=SC2016 # the dollar sign must not be expanded
check_output '*<-c><a b.c><-DX="$Y"><>' -c 'a b.c' '-DX="$Y"' ''
check_output '<-I*><--version>' --version
FERRY_CC=no-such-compiler "$MPICC" a.c 2>&1 | grep 'cannot run the compiler "no-such-compiler"'
