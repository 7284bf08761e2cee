/* All ranks access their neighbor's window concurrently, at lengths around each protocol threshold, while the target
 * periodically sleeps outside MPI. */
#include "windows.h"
#include <unistd.h>

static const int LENGTHS[] = {1, 4, 8, 9, 12, 13, 256, 257, 2047, 2048, 4097, 12289, 65530, 65537, 140001};
enum { MAX_LENGTH = 140001, LENGTH_COUNT = sizeof LENGTHS / sizeof *LENGTHS };

static void run_test(Window window) {
    static int data[MAX_LENGTH], fetched[MAX_LENGTH];
    MPI_Aint disp = window.base_disps[right];
    MPI_Win_lock_all(0, window.win);
    for (int round = 0; round < 2 * LENGTH_COUNT; round++) {
        int count = LENGTHS[round / 2], stride = round % 2 && count < 20000 ? 3 : 1;
        MPI_Datatype target_type;
        MPI_Type_vector(count, 1, stride, MPI_INT, &target_type);
        MPI_Type_commit(&target_type);
        if (round % 7 == rank) usleep(1000);
        for (int i = 0; i < count; i++) data[i] = i + round;
        MPI_Put(data, count, MPI_INT, right, disp, 1, target_type, window.win);
        MPI_Win_flush(right, window.win);
        MPI_Accumulate(data, 1, MPI_INT, right, disp, 1, MPI_INT, MPI_REPLACE, window.win);
        MPI_Accumulate(data, count, MPI_INT, right, disp, 1, target_type, MPI_SUM, window.win);
        MPI_Get_accumulate(data, count, MPI_INT, fetched, count, MPI_INT, right, disp, 1, target_type, MPI_SUM,
                           window.win);
        MPI_Win_flush(right, window.win);
        for (int i = 0; i < count; i++) CHECK_EQ(fetched[i], 2 * data[i]);
        MPI_Get(fetched, count, MPI_INT, right, disp, 1, target_type, window.win);
        MPI_Win_flush(right, window.win);
        for (int i = 0; i < count; i++) CHECK_EQ(fetched[i], 3 * data[i]);
        MPI_Type_free(&target_type);
    }
    /* Lengths with a remainder of 1 or 3 bytes after the last full chunk. */
    static const int ODD_BYTE_COUNTS[] = {245761, 245763, 262145, 524289};
    for (int i = 0; i < 12; i++) {
        int bytes = ODD_BYTE_COUNTS[i % 4];
        memset(data, i + 1, bytes);
        MPI_Put(data, bytes, MPI_BYTE, right, disp, bytes, MPI_BYTE, window.win);
        MPI_Win_flush(right, window.win);
        MPI_Get(fetched, bytes, MPI_BYTE, right, disp, bytes, MPI_BYTE, window.win);
        MPI_Win_flush(right, window.win);
        CHECK(memcmp(data, fetched, bytes) == 0);
    }
    /* Enough requests to wrap an 8-bit sequence number. */
    int one = 1, first, next;
    for (int i = 0; i < 600; i++) {
        MPI_Fetch_and_op(&one, i ? &next : &first, MPI_INT, right, disp, MPI_SUM, window.win);
        MPI_Win_flush(right, window.win);
        if (i) CHECK_EQ(next, first + i);
    }
    MPI_Win_unlock_all(window.win);
}

int main(void) {
    MPI_Init(NULL, NULL);
    run_on_each_flavor(MAX_LENGTH * sizeof(int), run_test);
    return MPI_Finalize();
}
