/* Sent messages are delivered although the sender makes no further MPI call. */
#include "net.h"

enum { SMALL_MESSAGE_COUNT = 50, LENGTH = 60000, LARGE_MESSAGE_COUNT = 100 };

static void receive_burst(const char *marker_path) {
    for (int sequence = 0, value; sequence < SMALL_MESSAGE_COUNT; sequence++) {
        CHECK_OK(MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_EQ(value, sequence);
    }
    create_file(marker_path);
}

int main(void) {
    init_mpi();
    int values[SMALL_MESSAGE_COUNT];
    MPI_Request requests[LARGE_MESSAGE_COUNT];
    unsigned char *data = create_pattern(LENGTH, 1);
    for (int sequence = 0; sequence < SMALL_MESSAGE_COUNT; sequence++) values[sequence] = sequence;
    if (rank == 0) {
        /* The first connection is established while the receiver is outside MPI. */
        for (int sequence = 0; sequence < SMALL_MESSAGE_COUNT; sequence++)
            CHECK_OK(MPI_Send(&values[sequence], 1, MPI_INT, 1, 0, MPI_COMM_WORLD));
        create_file("sent");
        wait_for_file("blocking");
        for (int sequence = 0; sequence < SMALL_MESSAGE_COUNT; sequence++)
            CHECK_OK(MPI_Isend(&values[sequence], 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[sequence]));
        wait_for_file("nonblocking");
        CHECK_OK(MPI_Waitall(SMALL_MESSAGE_COUNT, requests, MPI_STATUSES_IGNORE));
        CHECK_OK(MPI_Ssend(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD));
        create_file("acknowledged");
        for (int sequence = 0; sequence < LARGE_MESSAGE_COUNT; sequence++) {
            CHECK_OK(MPI_Isend(data, LENGTH, MPI_BYTE, 1, 2, MPI_COMM_WORLD, &requests[sequence]));
            CHECK_OK(MPI_Request_free(&requests[sequence]));
        }
        create_file("large_sent");
    } else {
        wait_for_file("sent");
        receive_burst("blocking");
        receive_burst("nonblocking");
        CHECK_OK(MPI_Probe(0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_Isend(NULL, 0, MPI_INT, 0, 3, MPI_COMM_WORLD, requests));
        CHECK_OK(MPI_Recv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        wait_for_file("acknowledged");
        CHECK_OK(MPI_Wait(requests, MPI_STATUS_IGNORE));
        wait_for_file("large_sent");
        for (int sequence = 0; sequence < LARGE_MESSAGE_COUNT; sequence++) {
            CHECK_OK(MPI_Recv(data, LENGTH, MPI_BYTE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
            check_pattern(data, LENGTH, 1);
        }
    }
    CHECK_OK(MPI_Finalize());
    _exit(0);
}
