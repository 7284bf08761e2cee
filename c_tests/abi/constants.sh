#!/bin/sh
# Every constant, type size, status offset and prototype agrees with MPICH 5's header for the same ABI.
set -eu
export LC_ALL=C
mpich=$("$SOURCE/../../scripts/fetch-third-party" mpich)
header=mpi.h
[ "$ABI" = mpich ] || header=mpi_abi.h
echo "#include \"$mpich/include/$header\"" >mpich.h
echo '#include <mpi.h>' >ferry.h
compile_ferry() { "$MPICC" -include ferry.h "$@"; }
compile_mpich() { cc -I"$mpich/include" -include mpich.h "$@"; }

# Lists macros and enumerators, except MPICH's internal configuration macros.
for library in ferry mpich; do
    compile_$library -E -dD -P -x c /dev/null | sed '/^enum QMPI/,/}/d' | grep -ow 'MPI_[A-Z0-9_]*' | sort -u |
        grep -vx 'MPI_\(SOURCE\|TAG\|ERROR\|INCLUDED\|PROTO_H_INCLUDED\|H_ABI\|FILE_DEFINED\|T_[A-Z_]*[^R]_INVALID\|.*_FMT_.*_SPEC\)' >$library.names
done
diff ferry.names mpich.names

{
    cat <<'END'
#include <stddef.h>
#include <stdio.h>
#define TYPE_NAME(x) _Generic((x), int: "int", long: "long", long long: "long long", default: "pointer")
#define PRINT(x) printf("%s: %lld, %s\n", #x, (long long)(x), TYPE_NAME(x));
#define PRINT_TYPE(type) PRINT((type)0)
int main(void) {
    PRINT(sizeof(MPI_Status))
    PRINT(offsetof(MPI_Status, MPI_SOURCE)) PRINT(offsetof(MPI_Status, MPI_TAG)) PRINT(offsetof(MPI_Status, MPI_ERROR))
    PRINT_TYPE(MPI_Aint) PRINT_TYPE(MPI_Count) PRINT_TYPE(MPI_Offset)
END
    # In MPICH's ABI these are library symbols, whose addresses are implementation-specific.
    symbols='^$'
    [ "$ABI" = standard ] || symbols='DUP_FN\|WEIGHT\|ALL_HANDLES\|MPI_F.*_STATUS.*_IGNORE'
    grep -v "$symbols" ferry.names | sed 's/.*/PRINT(&)/'
    echo '}'
} >values.c
for library in ferry mpich; do
    compile_$library values.c -o $library
    ./$library >$library.values
done
diff ferry.values mpich.values

# The compiler rejects a redeclaration with a different type.
compile_mpich -E -P -x c /dev/null | tr '\n' ' ' | tr ';' '\n' | grep -v 'MPIX_\|MPIR_\|QMPI' |
    grep '^ *\([A-Za-z_]* MPI_[A-Za-z0-9_]*(\|typedef [a-z]* (MPI_\)' | sed 's/$/;/' >prototypes.c
[ "$(wc -l <prototypes.c)" -ge "$(wc -l <"$SOURCE/functions.txt")" ]
compile_ferry -std=c11 -Werror -fsyntax-only prototypes.c
echo "$(wc -l <ferry.values) values and $(wc -l <prototypes.c) prototypes agree"
