/* Over verbs, puts and gets complete while their target is outside MPI. */
#include "net.h"

int main(void) {
    enum { WINDOW_BYTES = 600000, TARGET_DISP = 13 };
    init_mpi();
    unsigned char *memory = calloc(WINDOW_BYTES, 1), *data = create_pattern(WINDOW_BYTES, 4),
                  *recv_buffer = malloc(WINDOW_BYTES);
    MPI_Win window;
    CHECK_OK(MPI_Win_create(memory, WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window));
    if (rank == 0) {
        CHECK_OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, MPI_MODE_NOCHECK, window));
        int lengths[] = {1, 300, 8192, 8193, WINDOW_BYTES - TARGET_DISP};
        for (size_t index = 0; index < sizeof lengths / sizeof *lengths; index++) {
            int len = lengths[index];
            MPI_Request request;
            CHECK_OK(MPI_Put(data, len, MPI_BYTE, 1, TARGET_DISP, len, MPI_BYTE, window));
            CHECK_OK(MPI_Win_flush(1, window));
            memset(recv_buffer, 0, len);
            CHECK_OK(MPI_Rget(recv_buffer, len, MPI_BYTE, 1, TARGET_DISP, len, MPI_BYTE, window, &request));
            CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
            check_pattern(recv_buffer, len, 4);
        }
        CHECK_OK(MPI_Win_unlock(1, window));
        create_file("copied");
    }
    wait_for_file("copied");
    CHECK_OK(MPI_Win_free(&window));
    if (rank == 1) check_pattern(memory + TARGET_DISP, WINDOW_BYTES - TARGET_DISP, 4);
    CHECK_EQ(memory[TARGET_DISP - 1], 0);
    free(memory);
    free(data);
    free(recv_buffer);
    return MPI_Finalize();
}
