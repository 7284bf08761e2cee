/* After many messages from one peer, a rank still receives from the others, and that peer still wakes it. */
#include "net.h"

static void run_pingpong(int peer, int round_count) {
    for (int round = 0, value; round < round_count; round++) {
        if (rank == 0) CHECK_OK(MPI_Send(&round, 1, MPI_INT, peer, 0, MPI_COMM_WORLD));
        CHECK_OK(MPI_Recv(&value, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        CHECK_EQ(value, round);
        if (rank != 0 && round == round_count / 2) usleep(20000);
        if (rank != 0) CHECK_OK(MPI_Send(&round, 1, MPI_INT, peer, 0, MPI_COMM_WORLD));
    }
}

/* Rank 0 always has a pending message from rank 1, and must still progress its rendezvous with rank 2. */
static void test_progress_during_stream(void) {
    enum { LENGTH = 200000, BACKLOG_COUNT = 200 };
    unsigned char *data = create_pattern(LENGTH, rank);
    MPI_Request request;
    int is_running = 1;
    if (rank == 0) CHECK_OK(MPI_Isend(data, LENGTH, MPI_BYTE, 2, 1, MPI_COMM_WORLD, &request));
    if (rank < 2) run_pingpong(1 - rank, 100);
    if (rank == 0) create_file("streaming");
    for (int sent = 0; rank < 2 && is_running; sent++) {
        if (rank == 0) CHECK_OK(MPI_Recv(&is_running, 1, MPI_INT, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        if (rank == 1) is_running = access("received", F_OK) != 0;
        if (rank == 1) CHECK_OK(MPI_Send(&is_running, 1, MPI_INT, 0, 2, MPI_COMM_WORLD));
        if (rank == 0 || sent > BACKLOG_COUNT) usleep(rank == 0 ? 400 : 200);
    }
    if (rank == 0) CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    if (rank == 2) {
        wait_for_file("streaming");
        CHECK_OK(MPI_Recv(data, LENGTH, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        check_pattern(data, LENGTH, 0);
        create_file("received");
    }
    free(data);
}

int main(void) {
    init_mpi();
    for (int iteration = 0; iteration < 3 * (size - 1); iteration++) {
        int peer = 1 + iteration % (size - 1);
        if (rank == 0 || rank == peer) run_pingpong(peer - rank, 100);
    }
    if (size > 2) test_progress_during_stream();
    return MPI_Finalize();
}
