/* A window over a parent and its child on one host shares memory, and does not wait for its target. */
#include "check.h"
#include <sched.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm intercomm, merged;
    MPI_Comm_get_parent(&intercomm);
    int is_child = intercomm != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &intercomm, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(intercomm, is_child, &merged);

    MPI_Win shared, allocated;
    int *local_base, *remote_base, disp_unit, one = 1;
    MPI_Aint size;
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, merged, &local_base, &shared);
    MPI_Win_shared_query(shared, !is_child, &size, &disp_unit, &remote_base);
    *local_base = 10 + is_child;
    MPI_Win_fence(0, shared);
    CHECK_EQ(*remote_base, 11 - is_child);
    MPI_Win_free(&shared);

    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, merged, &local_base, &allocated);
    *local_base = 0;
    MPI_Barrier(merged);
    if (is_child) {
        while (*(volatile int *)local_base == 0) sched_yield();
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, allocated);
        MPI_Accumulate(&one, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, allocated);
        MPI_Win_unlock(1, allocated);
    }
    MPI_Win_free(&allocated);

    /* The second window remaps the shared memory that the first released. */
    for (int round = 0; round < 2; round++) {
        static int private_memory[10000], ones[10000];
        MPI_Win created;
        for (int i = 0; i < 10000; i++) ones[i] = 1;
        MPI_Win_create(private_memory, sizeof private_memory, sizeof(int), MPI_INFO_NULL, merged, &created);
        for (int epoch = 0; epoch < 10; epoch++) {
            MPI_Win_fence(0, created);
            MPI_Accumulate(ones, 10000, MPI_INT, !is_child, 0, 10000, MPI_INT, MPI_SUM, created);
        }
        MPI_Win_fence(0, created);
        for (int i = 0; i < 10000; i++) CHECK_EQ(private_memory[i], 10 * (round + 1));
        MPI_Win_free(&created);
    }
    MPI_Comm_free(&merged);
    MPI_Comm_disconnect(&intercomm);
    return MPI_Finalize();
}
