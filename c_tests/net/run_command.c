/* Rank 0 runs a shell command between two barriers, so the other ranks only wait for a message. */
#include "net.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    init_mpi();
    CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
    if (rank == 0) CHECK(system(argv[1]) == 0);
    CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
    return MPI_Finalize();
}
