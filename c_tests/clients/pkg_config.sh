#!/bin/sh
# pkg-config, by each of Ferry's names.
# shellcheck source=c_tests/clients/common
. "$SOURCE/common"
export PKG_CONFIG_PATH="$prefix/lib/pkgconfig"
for name in ferry mpi mpi-c mpi-cxx ferry-abi; do
    # shellcheck disable=SC2046 # the output is several arguments
    cc halo.c -o halo $(pkg-config --cflags --libs $name) -lm
    check_links_ferry halo
    check_halo_result ./halo
done
