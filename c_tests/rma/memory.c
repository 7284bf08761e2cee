/* Window memory: shared windows, displacement units, alignment, and many dynamic regions. */
#include "windows.h"
#include <stdint.h>

/* Odd ranks allocate 0 bytes, and still get a base address in rank order. */
static void test_shared_window(const char *noncontiguous) {
    MPI_Info info;
    MPI_Win win;
    int *local_base, *expected_base = NULL, *segment, disp_unit;
    MPI_Aint size, large_disp_unit;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", noncontiguous);
    MPI_Win_allocate_shared_c(rank % 2 ? 0 : 12, 4, info, MPI_COMM_WORLD, &local_base, &win);
    MPI_Info_free(&info);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank % 2 == 0) local_base[2] = rank;
    MPI_Win_sync(win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    for (int r = 0; r < rank_count; r++) {
        MPI_Win_shared_query(win, r, &size, &disp_unit, &segment);
        CHECK(size == (r % 2 ? 0 : 12) && disp_unit == 4);
        if (r == rank) CHECK_EQ(segment, local_base);
        if (r > 0 && *noncontiguous == 'f') CHECK_EQ(segment, expected_base);
        if (size) CHECK_EQ(segment[2], r);
        expected_base = segment + size / 4;
    }
    MPI_Win_shared_query_c(win, MPI_PROC_NULL, &size, &large_disp_unit, &segment);
    CHECK(size == 12 && large_disp_unit == 4 && segment[2] == 0);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void test_disp_unit_and_alignment(const char *alignment) {
    MPI_Info info;
    MPI_Win win;
    char *base, marker = 'x';
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", alignment);
    MPI_Win_allocate_c(100, rank + 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    CHECK_EQ((uintptr_t)base % atoi(alignment), 0);
    base[3 * (rank + 1)] = 0;
    MPI_Win_fence(0, win);
    MPI_Put(&marker, 1, MPI_CHAR, right, 3, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK_EQ(base[3 * (rank + 1)], 'x');
    MPI_Win_free(&win);
}

/* One target datatype spans all regions, and an access to detached memory is rejected. */
static void test_dynamic_regions(void) {
    enum { COUNT = 4000 };
    static long elements[2 * COUNT], values[COUNT];
    static MPI_Aint local_addresses[COUNT], remote_addresses[COUNT];
    MPI_Win win;
    MPI_Datatype target_type;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < COUNT; i++) {
        CHECK_OK(MPI_Win_attach(win, &elements[2 * (i * 7 % COUNT)], sizeof(long)));
        MPI_Get_address(&elements[2 * i], &local_addresses[i]);
        values[i] = i + 1;
    }
    CHECK_ERROR(MPI_Win_attach(win, &elements[1], 2 * sizeof(long)), MPI_ERR_RMA_ATTACH);
    CHECK_ERROR(MPI_Win_detach(win, &elements[1]), MPI_ERR_ARG);
    MPI_Sendrecv(local_addresses, COUNT, MPI_AINT, left, 0, remote_addresses, COUNT, MPI_AINT, right, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Type_create_hindexed_block(COUNT, 1, remote_addresses, MPI_LONG, &target_type);
    MPI_Type_commit(&target_type);
    MPI_Win_fence(0, win);
    CHECK_OK(MPI_Accumulate(values, COUNT, MPI_LONG, right, 0, 1, target_type, MPI_SUM, win));
    CHECK_OK(MPI_Accumulate(values, 1, MPI_LONG, right, remote_addresses[0], 1, MPI_LONG, MPI_SUM, win));
    CHECK_OK(MPI_Win_fence(0, win));
    for (int i = 0; i < COUNT; i++) CHECK(elements[2 * i] == i + 1 + (i == 0) && elements[2 * i + 1] == 0);
    CHECK_OK(MPI_Win_detach(win, &elements[0]));
    MPI_Win_fence(0, win);
    int put_error = MPI_Put(&values[5], 1, MPI_LONG, right, remote_addresses[0], 1, MPI_LONG, win),
        fence_error = MPI_Win_fence(0, win);
    CHECK_ERROR(put_error ? put_error : fence_error, MPI_ERR_RMA_RANGE);
    CHECK_EQ(elements[0], 2);
    MPI_Type_free(&target_type);
    CHECK_OK(MPI_Win_free(&win));
}

static void test_many_windows(void) {
    enum { COUNT = 300 };
    static MPI_Win wins[COUNT];
    static int elements[COUNT];
    for (int i = 0; i < COUNT; i++) {
        MPI_Win_create_c(&elements[i], sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &wins[i]);
        MPI_Win_lock(MPI_LOCK_SHARED, right, 0, wins[i]);
        MPI_Put(&i, 1, MPI_INT, right, 0, 1, MPI_INT, wins[i]);
        MPI_Win_unlock(right, wins[i]);
    }
    for (int i = 0; i < COUNT; i++) {
        MPI_Win_free(&wins[i]);
        CHECK_EQ(elements[i], i);
    }
}

static void test_empty_window(Window window) {
    CHECK_OK(MPI_Win_fence(0, window.win));
    CHECK_OK(MPI_Put(NULL, 0, MPI_INT, right, 0, 0, MPI_INT, window.win));
    CHECK_OK(MPI_Win_fence(0, window.win));
}

int main(void) {
    MPI_Init(NULL, NULL);
    run_on_each_flavor(0, test_empty_window);
    if (is_world_shared_memory()) test_shared_window("false"), test_shared_window("true");
    test_disp_unit_and_alignment("512");
    test_disp_unit_and_alignment("65536");
    test_dynamic_regions();
    test_many_windows();
    return MPI_Finalize();
}
