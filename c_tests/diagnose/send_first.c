/* Both ranks send a message above the eager limit before they receive. */
#include "program.h"

static void run(void) {
    MPI_Send(data, 1 << 18, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Recv(data, 1 << 18, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
}
