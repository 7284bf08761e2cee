/* The ranks wait for a client, which may connect at any time. */
#include "program.h"

static void run(void) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm client;
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &client);
}
