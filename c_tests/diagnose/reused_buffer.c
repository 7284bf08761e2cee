/* A send's buffer is written before the wait. */
#include "program.h"

static void run(void) {
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(data, 100, MPI_INT, 1, 0, WORLD, &request);
        data[99]++;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(data, 100, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}
