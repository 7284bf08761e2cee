/* The root's count for one rank differs from that rank's send count. */
#include "program.h"

static void run(void) {
    int counts[] = {1, 2, 2}, displacements[] = {0, 1, 3};
    MPI_Gatherv(data, rank + 1, MPI_INT, other, counts, displacements, MPI_INT, 0, WORLD);
}
