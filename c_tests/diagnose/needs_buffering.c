/* Both ranks send first, which completes only if the sends are buffered. */
#include "program.h"

static void run(void) {
    MPI_Send(data, 1, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Recv(data, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}
