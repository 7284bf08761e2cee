/* The calls that exchange a datatype, an operation, a mode or an error class, whose values differ between the ABIs. */
#include "check.h"

static int rank, size;

static void test_messages(void) {
    int value = -1;
    struct {
        double value;
        int rank;
    } maximum = {rank, rank};
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 5, &value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
    CHECK(value == (rank + size - 1) % size && status.MPI_SOURCE == value && status.MPI_TAG == 5);
    MPI_Allreduce(MPI_IN_PLACE, &maximum, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    CHECK_EQ(maximum.rank, size - 1);
}

static void test_window(void) {
    long product = 1, factor = rank + 2;
    MPI_Win window;
    MPI_Win_create(&product, sizeof product, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Accumulate(&factor, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_PROD, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK_EQ(product, rank == 0 ? 24 : 1);
    MPI_Win_free(&window);
}

static void test_file(void) {
    const int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    int value = -1;
    MPI_File file, duplicate;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &file));
    /* Rank 0 detects this error. */
    CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &duplicate), MPI_ERR_FILE_EXISTS);
    CHECK_OK(MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_OK(MPI_File_seek_shared(file, -4, MPI_SEEK_END));
    CHECK_OK(MPI_File_read_at_all(file, 4 * rank, &value, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(value, rank);
    CHECK_OK(MPI_File_close(&file));
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    test_messages();
    test_window();
    test_file();
    return MPI_Finalize();
}
