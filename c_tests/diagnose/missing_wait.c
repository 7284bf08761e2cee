/* A receive is never completed. */
#include "program.h"

static void run(void) {
    MPI_Request request;
    if (rank == 0) MPI_Send(data, 1, MPI_INT, 1, 3, WORLD);
    else MPI_Irecv(data, 1, MPI_INT, 0, 3, WORLD, &request);
}
