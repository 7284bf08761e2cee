/* A rank probes for a message that is never sent. There is no debug information. */
#include "program.h"

static void run(void) {
    if (rank == 1) MPI_Probe(0, 4, WORLD, MPI_STATUS_IGNORE);
}
