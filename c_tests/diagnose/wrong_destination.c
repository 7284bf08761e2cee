/* A send has the wrong destination. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Send(data, 1, MPI_INT, 2, 5, WORLD);
    if (rank == 1) MPI_Recv(data, 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
}
