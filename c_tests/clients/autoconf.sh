#!/bin/sh
# autoconf's AX_MPI.
# shellcheck source=c_tests/clients/common
. "$SOURCE/common"
cat >configure.ac <<'END'
AC_INIT([client], [1])
AC_PROG_CC
AX_MPI([], [AC_MSG_ERROR([no MPI])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
printf 'CC = @MPICC@\nLDLIBS = @MPILIBS@ -lm\nhalo:\n' >Makefile.in
unset MPICC
autoreconf --install
./configure --quiet
make
check_links_ferry halo
check_halo_result ./halo
