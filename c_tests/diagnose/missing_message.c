/* One of the receives that a rank waits for has no send. */
#include "program.h"

static void run(void) {
    if (rank == 0) {
        MPI_Send(data, 1, MPI_INT, 1, 1, WORLD);
        return;
    }
    MPI_Request requests[3];
    MPI_Irecv(&data[0], 1, MPI_INT, 0, 1, WORLD, &requests[0]);
    MPI_Irecv(&data[1], 1, MPI_INT, 0, 2, WORLD, &requests[1]);
    MPI_Irecv(&data[2], 1, MPI_INT, 0, 3, WORLD, &requests[2]);
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses);
}
