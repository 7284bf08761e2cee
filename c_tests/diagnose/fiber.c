/* A correct job polls for long on a stack whose outermost return address is invalid. */
#include "program.h"

static void poll_for_message(void) {
    MPI_Request request;
    /* The return address follows the saved frame pointer. */
    ((void *volatile *)__builtin_frame_address(0))[1] = (void *)0x5555555555;
    MPI_Irecv(data, 1, MPI_INT, 1, 0, WORLD, &request);
    for (int flag = 0; !flag; usleep(1000)) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    exit(MPI_Finalize());
}

static void run(void) {
    if (rank == 0) poll_for_message();
    usleep(700000);
    MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
}
