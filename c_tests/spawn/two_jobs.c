/* A server and a client that were started separately. The port's name passes through a file. */
#include "check.h"

int main(int argc, char **argv) {
    char port[MPI_MAX_PORT_NAME + 2] = "";
    static char data[1 << 20];
    int rank, is_server = strcmp(argv[1], "server") == 0;
    MPI_Comm intercomm;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        FILE *file = fopen(argv[2], is_server ? "w" : "r");
        CHECK(file);
        if (is_server) MPI_Open_port(MPI_INFO_NULL, port), fprintf(file, "%s\r\n", port);
        else CHECK(fgets(port, sizeof port, file));
        fclose(file);
    }
    (is_server ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &intercomm);
    memset(data, is_server, sizeof data);
    MPI_Sendrecv_replace(data, sizeof data, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, intercomm, MPI_STATUS_IGNORE);
    CHECK(data[0] == !is_server && data[sizeof data - 1] == !is_server);
    MPI_Comm_disconnect(&intercomm);
    return MPI_Finalize();
}
