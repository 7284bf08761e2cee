/* One rank skips a barrier, after enough calls for the shared-memory algorithm to be in use. */
#include "program.h"

static void run(void) {
    for (int i = 0; i < 20; i++) MPI_Barrier(WORLD);
    if (rank == 2) MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}
