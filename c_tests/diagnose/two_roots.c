/* Each rank passes the other as the root. */
#include "program.h"

static void run(void) { MPI_Bcast(data, 1, MPI_INT, 1 - rank, WORLD); }
