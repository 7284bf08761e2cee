#!/bin/sh
# Meson's dependency('mpi').
# shellcheck source=c_tests/clients/common
. "$SOURCE/common"
cat >meson.build <<'END'
project('client', 'c', 'cpp')
executable('halo', 'halo.c', dependencies: dependency('mpi', language: 'c'), link_args: '-lm')
executable('minimal', 'minimal.cpp', dependencies: dependency('mpi', language: 'cpp'))
END
MPICC=mpicc meson setup out
meson compile -C out
check_links_ferry out/halo
check_links_ferry out/minimal
check_halo_result out/halo
