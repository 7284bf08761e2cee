/* Usage: stalled_receiver SECONDS|idle|busy [unconnected]
 * Rank 0 sends more than the network can buffer while rank 1 is stopped for SECONDS. With "idle", both ranks block
 * in MPI_Recv; with "busy", they exchange messages indefinitely. With "unconnected", rank 1 stops before the ranks
 * have connected. */
#include "net.h"
#include <signal.h>
#include <sys/wait.h>

enum { LENGTH = 60000, MESSAGE_COUNT = 300 };

static void suspend_process(int seconds) {
    pid_t stopped_pid = getpid(), child_pid = fork();
    if (child_pid == 0) {
        sleep(seconds);
        _exit(kill(stopped_pid, SIGCONT));
    }
    create_file("stopping");
    raise(SIGSTOP);
    waitpid(child_pid, NULL, 0);
}

int main(int argc, char **argv) {
    init_mpi();
    CHECK(argc >= 2);
    unsigned char *data = create_pattern(LENGTH, 2);
    if (argc == 2) CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
    create_file("connected");
    if (strcmp(argv[1], "idle") == 0)
        CHECK_OK(MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    while (strcmp(argv[1], "busy") == 0)
        CHECK_OK(
            MPI_Sendrecv_replace(data, LENGTH, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    if (rank == 0) wait_for_file("stopping");
    if (rank == 1) suspend_process(atoi(argv[1]));
    for (int sequence = 0; sequence < MESSAGE_COUNT; sequence++) {
        if (rank == 0) CHECK_OK(MPI_Send(data, LENGTH, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
        if (rank == 1) CHECK_OK(MPI_Recv(data, LENGTH, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    }
    check_pattern(data, LENGTH, 2);
    free(data);
    return MPI_Finalize();
}
