/* Rank 0 sends a thousand bytes to rank 1 ten times, and four to rank 2. */
#include "program.h"

static void run(void) {
    for (int i = 0; i < 10 && rank < 2; i++) {
        if (rank == 0) MPI_Send(data, 250, MPI_INT, 1, 0, WORLD);
        else MPI_Recv(data, 250, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    }
    if (rank != 1) MPI_Sendrecv_replace(data, 1, MPI_INT, 2 - rank, 0, 2 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}
