/* Objects are never freed, which is allowed. */
#include "program.h"

static void run(void) {
    MPI_Comm copy;
    MPI_Datatype row;
    MPI_Request request;
    for (int i = 0; i < 3; i++) MPI_Comm_dup(WORLD, &copy);
    MPI_Type_contiguous(4, MPI_INT, &row);
    MPI_Recv_init(data, 1, MPI_INT, 0, 0, WORLD, &request);
}
