/* A nonblocking collective does not match a blocking one. */
#include "program.h"

static void run(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Barrier(WORLD);
    else MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
