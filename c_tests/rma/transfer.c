/* Puts and gets around a ring, in every mode, at sizes around each threshold, with derived types on either side. */
#include "windows.h"

enum { MAX_COUNT = 40000 };
typedef enum { FENCE, PSCW, LOCK, LOCK_ALL, MODE_COUNT } Mode;

static MPI_Group create_singleton_group(int member) {
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

static void open_epoch(Mode mode, MPI_Win win) {
    if (mode == FENCE) MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    if (mode == PSCW) {
        MPI_Group origin = create_singleton_group(left), target = create_singleton_group(right);
        MPI_Win_post(origin, 0, win);
        MPI_Win_start(target, 0, win);
        MPI_Group_free(&origin), MPI_Group_free(&target);
    }
    if (mode >= LOCK) MPI_Barrier(MPI_COMM_WORLD);
    if (mode == LOCK) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win);
    if (mode == LOCK_ALL) MPI_Win_lock_all(0, win);
}

static void close_epoch(Mode mode, MPI_Win win) {
    static int call_count;
    if (mode == FENCE) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    if (mode == PSCW) {
        MPI_Win_complete(win);
        if (call_count++ % 2) MPI_Win_wait(win);
        else
            for (int is_complete = 0; !is_complete;) MPI_Win_test(win, &is_complete);
    }
    if (mode == LOCK) MPI_Win_unlock(right, win);
    if (mode == LOCK_ALL) MPI_Win_unlock_all(win);
    if (mode >= LOCK) MPI_Barrier(MPI_COMM_WORLD);
}

static int origin_buffer[2 * MAX_COUNT], result_buffer[2 * MAX_COUNT];

/* A stride of 2 uses every other int. */
static void test_put_and_get(Window window, Mode mode, int count, int origin_stride, int target_stride) {
    static int seed;
    MPI_Datatype types[3] = {MPI_DATATYPE_NULL, MPI_INT};
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &types[2]);
    MPI_Type_commit(&types[2]);
    int *memory = window.base;
    seed += 7;
    for (int i = 0; i < count; i++) origin_buffer[i * origin_stride] = seed + rank + i;
    memset(memory, 0, (2 * count + 1) * sizeof(int));
    open_epoch(mode, window.win);
    MPI_Put(origin_buffer, count, types[origin_stride], right, window.base_disps[right], count, types[target_stride],
            window.win);
    close_epoch(mode, window.win);
    for (int i = 0; i <= 2 * count; i++)
        CHECK_EQ(memory[i], i % target_stride || i / target_stride >= count ? 0 : seed + left + i / target_stride);
    open_epoch(mode, window.win);
    MPI_Get_c(result_buffer, count, types[origin_stride], right, window.base_disps[right], count, types[target_stride],
              window.win);
    MPI_Type_free(&types[2]);
    close_epoch(mode, window.win);
    for (int i = 0; i < count; i++) CHECK_EQ(result_buffer[i * origin_stride], seed + rank + i);
}

static void test_many_small_operations(Window window, Mode mode) {
    enum { COUNT = 1500 };
    for (int i = 0; i < COUNT; i++) origin_buffer[i] = i + mode;
    open_epoch(mode, window.win);
    for (int i = 0; i < COUNT; i++)
        MPI_Put_c(&origin_buffer[i], 1, MPI_INT, right, window.base_disps[right] + 4 * (i * 7 % COUNT), 1, MPI_INT,
                  window.win);
    MPI_Put(origin_buffer, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, window.win);
    close_epoch(mode, window.win);
    open_epoch(mode, window.win);
    for (int i = 0; i < COUNT; i++)
        MPI_Get(&result_buffer[i], 1, MPI_INT, right, window.base_disps[right] + 4 * (i * 7 % COUNT), 1, MPI_INT,
                window.win);
    close_epoch(mode, window.win);
    for (int i = 0; i < COUNT; i++) CHECK_EQ(result_buffer[i], i + mode);
}

/* A buffer that is locally complete may be overwritten, and a flushed put can be read back. */
static void test_requests_and_flushes(Window window, int count) {
    MPI_Aint disp = window.base_disps[right];
    open_epoch(LOCK_ALL, window.win);
    for (int variant = 0; variant < 4; variant++) {
        MPI_Request request = MPI_REQUEST_NULL;
        for (int i = 0; i < count; i++) origin_buffer[i] = i + variant;
        if (variant == 0) MPI_Rput(origin_buffer, count, MPI_INT, right, disp, count, MPI_INT, window.win, &request);
        if (variant == 1) MPI_Rput_c(origin_buffer, count, MPI_INT, right, disp, count, MPI_INT, window.win, &request);
        if (variant >= 2) MPI_Put(origin_buffer, count, MPI_INT, right, disp, count, MPI_INT, window.win);
        if (variant == 2) MPI_Win_flush_local(right, window.win);
        if (variant == 3) MPI_Win_flush_local_all(window.win);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        memset(origin_buffer, -1, count * sizeof(int));
        if (variant % 2)
            MPI_Win_flush(right, window.win),
                MPI_Rget(result_buffer, count, MPI_INT, right, disp, count, MPI_INT, window.win, &request);
        else
            MPI_Win_flush_all(window.win),
                MPI_Rget_c(result_buffer, count, MPI_INT, right, disp, count, MPI_INT, window.win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++) CHECK_EQ(result_buffer[i], i + variant);
    }
    close_epoch(LOCK_ALL, window.win);
}

static void run_test(Window window) {
    static const int sizes[] = {0, 1, 3, 257, 2049, 4097, MAX_COUNT};
    for (Mode mode = 0; mode < MODE_COUNT; mode++) {
        for (int s = 0; s < 7; s++) {
            test_put_and_get(window, mode, sizes[s], 1, 1);
            test_put_and_get(window, mode, sizes[s], 1 + (s + mode) % 2, 1 + ((s + mode) % 4 != 1));
        }
        test_many_small_operations(window, mode);
    }
    test_requests_and_flushes(window, 2);
    test_requests_and_flushes(window, MAX_COUNT);
}

int main(void) {
    MPI_Init(NULL, NULL);
    run_on_each_flavor((2 * MAX_COUNT + 1) * sizeof(int), run_test);
    return MPI_Finalize();
}
