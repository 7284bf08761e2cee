/* The ranks of a nonblocking reduction pass different operations. */
#include "program.h"

static void run(void) {
    MPI_Request request;
    MPI_Iallreduce(data, other, 1, MPI_INT, rank ? MPI_MAX : MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
