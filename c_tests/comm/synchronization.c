/* No rank returns from a constructor, a fence or the start of an epoch before a late rank makes the matching call. */
#include "membership.h"
#include <unistd.h>

enum { DONE_TAG = 1, LATE_POLL_COUNT = 5 };
#define WORLD MPI_COMM_WORLD
#define NO_INFO MPI_INFO_NULL
static int rank, size, late_rank;

/* The late rank polls LATE_POLL_COUNT times, and fails if another rank has returned from `call`. */
static void delay_late_rank(const char *call) {
    MPI_Barrier(WORLD);
    for (int poll = 0, found; rank == late_rank && poll < LATE_POLL_COUNT; poll++) {
        usleep(1000);
        MPI_Iprobe(MPI_ANY_SOURCE, DONE_TAG, WORLD, &found, MPI_STATUS_IGNORE);
        if (found) FAIL("another rank returned from %s before this one entered it", call);
    }
}

static void notify_late_rank(void) {
    if (rank != late_rank) MPI_Send(NULL, 0, MPI_INT, late_rank, DONE_TAG, WORLD);
    for (int count = 1; rank == late_rank && count < size; count++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, DONE_TAG, WORLD, MPI_STATUS_IGNORE);
}

#define CHECK_WAITS(call)                                                                                              \
    do {                                                                                                               \
        delay_late_rank(#call);                                                                                        \
        CHECK_OK(call);                                                                                                \
        notify_late_rank();                                                                                            \
    } while (0)

#define CHECK_CONSTRUCTOR(function, ...)                                                                               \
    do {                                                                                                               \
        MPI_Comm result;                                                                                               \
        CHECK_WAITS(function(__VA_ARGS__, &result));                                                                   \
        if (result != MPI_COMM_NULL) MPI_Comm_free(&result);                                                           \
    } while (0)

static int idup_and_wait(MPI_Comm comm, MPI_Comm *copy) {
    MPI_Request request;
    CHECK_OK(MPI_Comm_idup(comm, copy, &request));
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void check_communicators(MPI_Group world_group, MPI_Group late_group) {
    int zeros[] = {0, 0}, one = 1, dims[] = {size, 1}, remain_dims[] = {0, 1}, remote_leader = rank ? 0 : 1;
    MPI_Comm grid, local_comm, intercomm;
    MPI_Group local_group, remote_group;
    MPI_Cart_create(WORLD, 2, dims, zeros, 0, &grid);
    MPI_Comm_split(WORLD, rank > 0, 0, &local_comm);
    MPI_Intercomm_create(local_comm, 0, WORLD, remote_leader, 0, &intercomm);
    MPI_Comm_group(intercomm, &local_group);
    MPI_Comm_remote_group(intercomm, &remote_group);

    CHECK_CONSTRUCTOR(MPI_Comm_dup, WORLD);
    CHECK_CONSTRUCTOR(MPI_Comm_dup_with_info, WORLD, NO_INFO);
    CHECK_CONSTRUCTOR(idup_and_wait, WORLD);
    CHECK_CONSTRUCTOR(MPI_Comm_create, WORLD, late_group);
    CHECK_CONSTRUCTOR(MPI_Comm_create, WORLD, MPI_GROUP_EMPTY);
    CHECK_CONSTRUCTOR(MPI_Comm_create_group, WORLD, world_group, 0);
    CHECK_CONSTRUCTOR(MPI_Comm_create_from_group, world_group, "tag", NO_INFO, MPI_ERRORS_RETURN);
    CHECK_CONSTRUCTOR(MPI_Comm_split, WORLD, MPI_UNDEFINED, 0);
    CHECK_CONSTRUCTOR(MPI_Cart_create, WORLD, 1, &one, zeros, 0);
    CHECK_CONSTRUCTOR(MPI_Cart_sub, grid, remain_dims);
    CHECK_CONSTRUCTOR(MPI_Graph_create, WORLD, 1, zeros, zeros, 0);
    CHECK_CONSTRUCTOR(MPI_Dist_graph_create_adjacent, WORLD, 0, zeros, zeros, 0, zeros, zeros, NO_INFO, 0);
    CHECK_CONSTRUCTOR(MPI_Dist_graph_create, WORLD, 0, zeros, zeros, zeros, zeros, NO_INFO, 0);
    CHECK_CONSTRUCTOR(MPI_Intercomm_create, local_comm, 0, WORLD, remote_leader, 0);
    CHECK_CONSTRUCTOR(MPI_Intercomm_create_from_groups, local_group, 0, remote_group, 0, "tag", NO_INFO,
                      MPI_ERRORS_RETURN);
    CHECK_CONSTRUCTOR(MPI_Comm_dup, intercomm);
    CHECK_CONSTRUCTOR(idup_and_wait, intercomm);
    CHECK_CONSTRUCTOR(MPI_Intercomm_merge, intercomm, 0);

    MPI_Group_free(&local_group), MPI_Group_free(&remote_group);
    MPI_Comm_free(&grid), MPI_Comm_free(&local_comm), MPI_Comm_free(&intercomm);
}

static void check_windows(MPI_Group world_group, MPI_Group late_group) {
    MPI_Win win;
    int *base;
    CHECK_WAITS(MPI_Win_allocate(sizeof *base, 1, NO_INFO, WORLD, &base, &win));
    CHECK_WAITS(MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, win));

    CHECK_WAITS(rank == late_rank ? MPI_Win_post(world_group, 0, win) : MPI_Win_start(late_group, 0, win));
    if (rank == late_rank) MPI_Win_start(late_group, 0, win);
    MPI_Win_complete(win);
    if (rank == late_rank) MPI_Win_wait(win);

    if (rank == late_rank) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    CHECK_WAITS(rank == late_rank ? MPI_Win_unlock(rank, win) : MPI_Win_lock(MPI_LOCK_SHARED, late_rank, 0, win));
    if (rank != late_rank) MPI_Win_unlock(late_rank, win);

    if (rank == late_rank) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    CHECK_WAITS(rank == late_rank ? MPI_Win_unlock(rank, win) : MPI_Win_lock_all(0, win));
    if (rank != late_rank) MPI_Win_unlock_all(win);
    CHECK_WAITS(MPI_Win_free(&win));
}

/* These return without the late rank, which enters them only afterwards. */
static void check_empty_collectives(void) {
    if (rank == late_rank) notify_late_rank();
    CHECK_OK(MPI_Allreduce(NULL, NULL, 0, MPI_INT, MPI_SUM, WORLD));
    CHECK_OK(MPI_Allgather(NULL, 0, MPI_INT, NULL, 0, MPI_INT, WORLD));
    CHECK_OK(MPI_Alltoall(NULL, 0, MPI_INT, NULL, 0, MPI_INT, WORLD));
    CHECK_OK(MPI_Reduce_scatter_block(NULL, NULL, 0, MPI_INT, MPI_SUM, WORLD));
    if (rank != late_rank) notify_late_rank();
}

int main(void) {
    MPI_Group world_group, late_group;
    MPI_File file;
    MPI_Init(NULL, NULL);
    rank = get_rank(WORLD), size = get_size(WORLD);
    MPI_Comm_group(WORLD, &world_group);
    for (late_rank = 0; late_rank < size; late_rank++) {
        MPI_Group_incl(world_group, 1, &late_rank, &late_group);
        check_communicators(world_group, late_group);
        check_windows(world_group, late_group);
        CHECK_WAITS(
            MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, NO_INFO, &file));
        CHECK_WAITS(MPI_File_close(&file));
        check_empty_collectives();
        MPI_Group_free(&late_group);
    }
    MPI_Group_free(&world_group);
    return MPI_Finalize();
}
