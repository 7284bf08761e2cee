#!/bin/sh
# CMake's own FindMPI, and Ferry's package config.
# shellcheck source=c_tests/clients/common
. "$SOURCE/common"
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(client C CXX)
find_package(MPI 5.0 REQUIRED)
find_package(Ferry 0.1 REQUIRED CONFIG)
foreach(target MPI::MPI_C Ferry::MPI Ferry::MPI_ABI Ferry::MPI_static Ferry::MPI_ABI_static)
  string(REPLACE "::" "_" name ${target})
  add_executable(${name} halo.c)
  target_link_libraries(${name} ${target} m)
endforeach()
add_executable(minimal minimal.cpp)
target_link_libraries(minimal MPI::MPI_CXX)
enable_testing()
add_test(NAME found COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:minimal>)
add_test(NAME imported COMMAND Ferry::mpiexec -n 2 $<TARGET_FILE:minimal>)
END
cmake -B out >/dev/null
cmake --build out >/dev/null
for program in out/MPI_* out/Ferry_*; do check_halo_result "$program"; done
for program in MPI_MPI_C Ferry_MPI Ferry_MPI_ABI minimal; do check_links_ferry out/$program; done
ctest --test-dir out --no-tests=error
