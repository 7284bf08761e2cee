/* Jobs "left" and "right" each connect to "middle", and then to each other with MPI_Intercomm_create. */
#include "check.h"

static MPI_Comm connect_through_fifo(const char *path, int is_server, MPI_Comm comm) {
    char port[MPI_MAX_PORT_NAME] = "";
    int rank;
    MPI_Comm intercomm;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) {
        FILE *fifo = fopen(path, is_server ? "w" : "r");
        if (is_server) CHECK_OK(MPI_Open_port(MPI_INFO_NULL, port));
        CHECK((is_server ? fwrite(port, sizeof port, 1, fifo) : fread(port, sizeof port, 1, fifo)) == 1);
        fclose(fifo);
    }
    CHECK_OK((is_server ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, comm, &intercomm));
    return intercomm;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int is_middle = strcmp(argv[1], "middle") == 0, is_right = strcmp(argv[1], "right") == 0;
    int rank, remote_size, value;
    MPI_Comm local = MPI_COMM_WORLD, peer_comm = MPI_COMM_NULL, intercomm;
    if (!is_right) CHECK_OK(MPI_Intercomm_merge(connect_through_fifo("left", is_middle, local), !is_middle, &local));
    if (is_middle || is_right) peer_comm = connect_through_fifo("right", is_middle, MPI_COMM_WORLD);
    CHECK_OK(MPI_Intercomm_create(local, 0, peer_comm, 0, 0, &intercomm));
    MPI_Comm_rank(intercomm, &rank);
    MPI_Comm_remote_size(intercomm, &remote_size);
    for (int phase = 0; phase < 2; phase++) {
        for (int peer = 0; peer < remote_size; peer++) {
            if (phase != is_right) {
                CHECK_OK(MPI_Send(&rank, 1, MPI_INT, peer, 0, intercomm));
            } else {
                CHECK_OK(MPI_Recv(&value, 1, MPI_INT, peer, 0, intercomm, MPI_STATUS_IGNORE));
                CHECK_EQ(value, peer);
            }
        }
    }
    CHECK_OK(MPI_Comm_disconnect(&intercomm));
    return MPI_Finalize();
}
