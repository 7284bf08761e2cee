/* Attaches and detaches many regions in several orders, while a peer accesses them. */
#include "check.h"

enum { COUNT = 100000, LOOKUP_COUNT = 200 };
static int elements[COUNT][2];

/* The regions with `index % period == 0` are attached. */
static void check_lookups(MPI_Win win, int target, MPI_Aint target_base, int period) {
    MPI_Barrier(MPI_COMM_WORLD);
    for (int lookup = 0; lookup < LOOKUP_COUNT; lookup++) {
        int index = rand() % COUNT, actual = -1;
        MPI_Aint disp = target_base + index * sizeof elements[0];
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
        int error = MPI_Get(&actual, 1, MPI_INT, target, disp, 1, MPI_INT, win);
        int unlock_error = MPI_Win_unlock(target, win);
        CHECK_ERROR(error ? error : unlock_error, index % period ? MPI_ERR_RMA_RANGE : MPI_SUCCESS);
        if (index % period == 0) CHECK_EQ(actual, index);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void) {
    int rank, rank_count;
    MPI_Aint local_base, target_base;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    int target = (rank + 1) % rank_count;
    MPI_Get_address(elements, &local_base);
    MPI_Sendrecv(&local_base, 1, MPI_AINT, (rank + rank_count - 1) % rank_count, 0, &target_base, 1, MPI_AINT, target,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = COUNT - 1; i >= 0; i--) {
        elements[i][0] = i;
        CHECK_OK(MPI_Win_attach(win, elements[i], sizeof(int)));
        CHECK_OK(MPI_Win_attach(win, &elements[i][1], 0));
    }
    check_lookups(win, target, target_base, 1);
    for (int i = 0; i < COUNT; i++) {
        CHECK_OK(MPI_Win_detach(win, &elements[COUNT - 1 - i][1]));
        if (i % 4) CHECK_OK(MPI_Win_detach(win, elements[i]));
    }
    check_lookups(win, target, target_base, 4);
    CHECK_ERROR(MPI_Win_detach(win, &elements[0][1]), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Win_attach(win, elements[1], 4 * sizeof elements[0]), MPI_ERR_RMA_ATTACH);
    CHECK_ERROR(MPI_Win_attach(win, (char *)elements[4] + 3, 2), MPI_ERR_RMA_ATTACH);
    for (int i = 0; i < COUNT / 4; i++)
        CHECK_OK(MPI_Win_attach(win, elements[i * 7919 % (COUNT / 4) * 4 + 2], sizeof(int)));
    check_lookups(win, target, target_base, 2);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
