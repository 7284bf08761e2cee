/* A message is larger than its receive buffer. */
#include "program.h"

static void run(void) {
    if (rank == 0) MPI_Send(data, 8, MPI_INT, 1, 0, WORLD);
    else MPI_Recv(data, 4, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}
