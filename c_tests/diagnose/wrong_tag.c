/* The tags of a send and its receive differ. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Send(data, 1, MPI_INT, 1, 7, WORLD);
    else MPI_Recv(data, 1, MPI_INT, 0, 8, WORLD, MPI_STATUS_IGNORE);
}
