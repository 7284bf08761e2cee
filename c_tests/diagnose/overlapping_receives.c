/* Two active receives share an element. */
#include "program.h"

static void run(void) {
    MPI_Request request;
    if (rank == 0) {
        MPI_Send(data, 4, MPI_INT, 1, 1, WORLD);
        MPI_Send(data, 4, MPI_INT, 1, 2, WORLD);
    } else {
        MPI_Irecv(data, 4, MPI_INT, 0, 1, WORLD, &request);
        MPI_Recv(data + 3, 4, MPI_INT, 0, 2, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}
