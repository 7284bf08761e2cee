#!/bin/sh
# constants.sh PACKAGE: every constant, handle, object size, prototype and symbol agrees with that Open MPI's.
set -eu
export LC_ALL=C
# shellcheck source=c_tests/openmpi/common
. "$SOURCE/common"
find_open_mpi "$1"
values=$SOURCE/../../src/abi/openmpi.rs
ferry=$TREE/lib/ferry
printf '#define OMPI_OMIT_MPI1_COMPAT_DECLS 0\n#include <mpi.h>\n#include <mpi-ext.h>\n' >open_mpi.h
compile_open_mpi() { cc -I"$include_directory" -include open_mpi.h -Wno-deprecated-declarations "$@"; }
report_lines() { ! sed "s/\$/ $1/" | grep .; }

# The names in mpi.h, except for callbacks, status fields, internal macros and aliases.
compile_open_mpi -E -dD -P -x c /dev/null >header
grep -ow '\(MPIX\?\|OMPI_COMM_TYPE\)_[A-Z0-9_]*' header | sort -u |
    grep -vx 'MPI_\(SOURCE\|TAG\|ERROR\|.*_FN\(_NULL\)\?\|F.*_STATUS.*_IGNORE\|ATTR_PREDEFINED_KEY_MAX\|INFO_KEY_.*\)' |
    grep -vx 'MPIX_\(.*_AWARE_SUPPORT\|ERR_.*\|FT\)\|OMPI_COMM_TYPE_NODE' >names
grep -ow 'O\?MPIX\?_[A-Z0-9_]*' "$values" | sort -u | comm -13 - names | report_lines 'is not defined'

cat "$include_directory"/mpif-*handles.h | tr -d ' ' | sed -n 's/^parameter(\(.*\)=\(.*\))/\1 \2/p' >fortran_handles
{
    echo '#include "check.h"'
    echo 'int main(void) {'
    echo 'CHECK(sizeof(MPI_Status) == 24 && sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8 && sizeof(MPI_Offset) == 8);'
    sed -n 's/null_mut()/0/; s/usize::MAX/-1/; s/^pub const \(O\?MPI_\w*\): .* = \(\w*(\)\?\([-0-9]*\))\?;/\1 \3/p' "$values" |
        sort | join - names | sed 's/\(.*\) \(.*\)/CHECK_EQ(\1, \2);/'
    # Each handle is the address of Ferry's object, and converts to and from Open MPI's Fortran value.
    awk '$1 ~ /_OBJECTS:$/ { type = $2 == "MPI_Datatype," ? "MPI_Type" : substr($2, 1, length($2) - 1) }
        $NF ~ /^ompi_.*;$/ { for (field = 1; $field ~ /^MPI/; field += 2) print $field, type, $NF }' "$values" |
        tr -d ';' | sort | join - names >handles
    sed 's/\(.*\) .* \(.*\)/CHECK((void *)\1 == \&\2);/' handles
    sort fortran_handles | join handles - | sed 's/\(.*\) \(.*\) .* \(.*\)/CHECK(\2_c2f(\1) == \3 \&\& \2_f2c(\3) == \1);/'
    echo '}'
} >values.c
[ "$(grep -c CHECK values.c)" -gt "$(wc -l <names)" ]
compile_open_mpi -I"$SOURCE/.." values.c -o values "$ferry/libmpi.so.40" -Wl,-rpath,"$ferry"
./values

# The compiler rejects a redeclaration with a different type. Open MPI omits a `const`.
grep -ow 'MPI_\w*[a-z]\w*' header | sort -u | sed 's/.*/ &(/' >function_names
grep '^\w* MPI_\w*(.*);$' "$TREE/include/mpi.h" | grep -Ff function_names |
    sed 's/^\(\w*\) \(\w*\)(/\1 (\2)(/' >prototypes.c
compile_open_mpi -Dconst= -fsyntax-only prototypes.c

# Prints each symbol, with its size if it is an object.
list_symbols() { nm -DS --defined-only "$@" | awk 'NF == 4 { print $4, $3 ~ /[TW]/ ? "" : $2 }' | sort -u; }
list_symbols "$ferry/libmpi.so.40" "$ferry/libmpi_mpifh.so.40" >exported
cut -d' ' -f3 handles | sed 's/.*/^& /' >object_patterns
list_symbols "$library_directory/libmpi.so.40" | grep -f object_patterns -e '^P\?MPIX\?_[A-Z][a-z_]' -e '^OMPI_C_' -e '^OMPI_Aff' >expected
# Programs do not import the spellings that end in _f or _f08, nor the Fortran bindings of fault tolerance. A program
# has its own copy of each common block, of any size.
for name in mpifh usempi_ignore_tkr usempif08; do list_symbols "$library_directory/libmpi_$name.so.40"; done |
    grep '^\(p\?mpix\?_\|P\?MPIX\?_[A-Z0-9_]* \|__mpi_\|ompi_f08_\)' | grep -vi '^p\?mpix_comm_\|^mpi_fortran_\|^P\?MPI_SIZEOF' >>expected
# Open MPI 5.0 has these by mistake: no MPI standard does.
sed -i '/MPI_Session_set_info /d; /^pmpi_ineighbor_alltoallv_init_f08_ /d' expected
sort -u expected | comm -13 exported - | report_lines 'is missing, or has another size'
echo "$(grep -c CHECK values.c) values, $(wc -l <prototypes.c) prototypes and $(sort -u expected | wc -l) symbols agree"
