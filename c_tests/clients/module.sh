#!/bin/sh
# The environment-module file.
# shellcheck source=c_tests/clients/common
. "$SOURCE/common"
PATH=${PATH#*:}
eval "$(MODULEPATH=$prefix/share/modulefiles tclsh /usr/lib/*/modulecmd.tcl sh load ferry)"
mpicc halo.c -o halo -lm
check_links_ferry halo
check_halo_result ./halo
