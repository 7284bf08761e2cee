/* Only one rank starts a nonblocking barrier. */
#include "program.h"

static void run(void) {
    MPI_Request request;
    if (rank == 0) MPI_Recv(data, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
