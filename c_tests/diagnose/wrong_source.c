/* A receive has the wrong source. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Send(data, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(data, 1, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE);
}
