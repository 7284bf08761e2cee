/* Operations on private memory are correct with successive spawned jobs, whose mailboxes are freed and reused. */
#include "check.h"

enum { JOB_COUNT = 4, OPERATION_COUNT = 200 };

static void increment_peer_counter(MPI_Comm intercomm, int is_child) {
    MPI_Comm merged;
    MPI_Win win;
    int counter = 0, one = 1, previous;
    MPI_Intercomm_merge(intercomm, is_child, &merged);
    MPI_Win_create(&counter, sizeof counter, sizeof counter, MPI_INFO_NULL, merged, &win);
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < OPERATION_COUNT; i++) {
        MPI_Fetch_and_op(&one, &previous, MPI_INT, !is_child, 0, MPI_SUM, win);
        MPI_Win_flush(!is_child, win);
        CHECK_EQ(previous, i);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK_EQ(counter, OPERATION_COUNT);
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&intercomm);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm parent, child;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        increment_peer_counter(parent, 1);
        return MPI_Finalize();
    }
    for (int job = 0; job < JOB_COUNT; job++) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &child, MPI_ERRCODES_IGNORE);
        increment_peer_counter(child, 0);
    }
    return MPI_Finalize();
}
