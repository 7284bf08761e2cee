/* Concurrent writes: interleaved, overlapping in atomic mode, and through the shared file pointer. */
#include "file.h"

#ifdef EMULATED_CPU
enum { COUNT = 20, ROUND_COUNT = 4 };
#else
enum { COUNT = 400, ROUND_COUNT = 40 };
#endif
static int data[8 * COUNT];

/* The last rank writes independently into the holes of a collective write, which must not overwrite them. */
static void test_collective_write_holes(void) {
    MPI_File file = open_temporary_file();
    set_hint(file, "collective_buffering", "true");
    set_view(file, rank * sizeof(int), MPI_INT, create_strided_type(rank_count, MPI_INT), "native");
    for (int round = 1; round <= 5; round++) {
        MPI_Request request;
        int is_last = rank == rank_count - 1;
        for (int i = 0; i < COUNT; i++) data[i] = round;
        MPI_File_iwrite_at_all(file, 0, data, is_last ? 0 : COUNT, MPI_INT, &request);
        if (is_last) MPI_File_write_at(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(read_file_posix(data, sizeof data), rank_count * COUNT * sizeof(int));
        for (int i = 0; i < rank_count * COUNT; i++) CHECK_EQ(data[i], round);
    }
    MPI_File_close(&file);
}

static void test_atomic_mode(void) {
    MPI_File file = open_temporary_file();
    int is_atomic;
    MPI_File_set_atomicity(file, 1);
    MPI_File_get_atomicity(file, &is_atomic);
    CHECK(is_atomic);
    set_view(file, 0, MPI_INT, create_strided_type(2, MPI_INT), "native");
    for (int round = 0; round < ROUND_COUNT; round++) {
        for (int i = 0; i < COUNT; i++) data[i] = round * rank_count + rank;
        (round % 2 ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, data, COUNT, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < COUNT; i++) CHECK_EQ(data[i], data[0]);
    }
    MPI_File_close(&file);
}

static void test_shared_pointer_writes(void) {
    MPI_File file = open_temporary_file();
    for (int i = 0; i < COUNT; i++)
        MPI_File_write_shared(file, &(int){i * rank_count + rank}, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    CHECK_EQ(read_file_posix(data, sizeof data), rank_count * COUNT * sizeof(int));
    int next = 0;
    for (int i = 0; i < rank_count * COUNT; i++) {
        if (data[i] % rank_count == rank) CHECK_EQ(data[i] / rank_count, next++);
    }
    CHECK_EQ(next, COUNT);
    MPI_File_close(&file);
}

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    test_collective_write_holes();
    test_atomic_mode();
    test_shared_pointer_writes();
    return MPI_Finalize();
}
