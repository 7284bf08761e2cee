/* Every data access function transfers the expected bytes and advances the expected file pointer. */
#include "file.h"

enum { COUNT = 5, MAX_RANKS = 8 };
typedef enum { EXPLICIT_OFFSET, INDIVIDUAL, SHARED, ORDERED } Positioning;

static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int data[COUNT], generation;

static void reset_file_pointers(Positioning positioning) {
    MPI_File_seek(file, positioning == INDIVIDUAL ? rank * COUNT : 0, MPI_SEEK_SET);
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    memset(&status, 0, sizeof status);
}

static void check_file_pointers(Positioning positioning) {
    MPI_Offset individual, shared;
    CHECK_EQ(get_count(&status, MPI_INT), COUNT);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_get_position(file, &individual);
    MPI_File_get_position_shared(file, &shared);
    CHECK_EQ(individual, positioning == INDIVIDUAL ? (rank + 1) * COUNT : 0);
    CHECK_EQ(shared, positioning >= SHARED ? rank_count * COUNT : 0);
}

/* Validates `block` and returns the rank that wrote it. */
static int get_writer_rank(const int *block) {
    int writer_rank = block[0] / COUNT % MAX_RANKS;
    for (int i = 0; i < COUNT; i++) CHECK_EQ(block[i], (generation * MAX_RANKS + writer_rank) * COUNT + i);
    return writer_rank;
}

static void prepare_write(Positioning positioning) {
    generation++;
    for (int i = 0; i < COUNT; i++) data[i] = (generation * MAX_RANKS + rank) * COUNT + i;
    reset_file_pointers(positioning);
}

static void check_write(Positioning positioning) {
    int stored[MAX_RANKS][COUNT], writer_mask = 0;
    check_file_pointers(positioning);
    CHECK_EQ(read_file_posix(stored, sizeof stored), rank_count * sizeof data);
    for (int i = 0; i < rank_count; i++) {
        writer_mask |= 1 << get_writer_rank(stored[i]);
        CHECK(positioning == SHARED || get_writer_rank(stored[i]) == i);
    }
    CHECK_EQ(writer_mask, (1 << rank_count) - 1);
    memset(data, 0, sizeof data);
    reset_file_pointers(positioning);
}

static void check_read(Positioning positioning) {
    int writer_bit = 1 << get_writer_rank(data), writer_mask;
    check_file_pointers(positioning);
    MPI_Allreduce(&writer_bit, &writer_mask, 1, MPI_INT, MPI_BOR, MPI_COMM_WORLD);
    CHECK(writer_mask == (1 << rank_count) - 1 && (positioning == SHARED || writer_bit == 1 << rank));
}

#define BLOCKING(operation, suffix, count_suffix, ...)                                                                 \
    MPI_File_##operation##suffix##count_suffix(__VA_ARGS__, data, COUNT, MPI_INT, &status)
#define NONBLOCKING(operation, suffix, count_suffix, ...)                                                              \
    MPI_File_i##operation##suffix##count_suffix(__VA_ARGS__, data, COUNT, MPI_INT, &request),                          \
        MPI_Wait(&request, &status)
#define SPLIT(operation, suffix, count_suffix, ...)                                                                    \
    MPI_File_##operation##suffix##_begin##count_suffix(__VA_ARGS__, data, COUNT, MPI_INT),                             \
        MPI_File_##operation##suffix##_end(file, data, &status)
#define WRITE_AND_READ(form, positioning, ...)                                                                         \
    prepare_write(positioning), form(write, __VA_ARGS__), check_write(positioning), form(read, __VA_ARGS__),           \
        check_read(positioning)
#define TEST_ACCESS(form, positioning, suffix, ...)                                                                    \
    WRITE_AND_READ(form, positioning, suffix, , __VA_ARGS__), WRITE_AND_READ(form, positioning, suffix, _c, __VA_ARGS__)

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    file = open_temporary_file();
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int is_two_phase = 0; is_two_phase < 2; is_two_phase++) {
        set_hint(file, "collective_buffering", is_two_phase ? "true" : "false");
        TEST_ACCESS(BLOCKING, EXPLICIT_OFFSET, _at, file, rank * COUNT);
        TEST_ACCESS(BLOCKING, EXPLICIT_OFFSET, _at_all, file, rank * COUNT);
        TEST_ACCESS(BLOCKING, INDIVIDUAL, , file);
        TEST_ACCESS(BLOCKING, INDIVIDUAL, _all, file);
        TEST_ACCESS(BLOCKING, SHARED, _shared, file);
        TEST_ACCESS(BLOCKING, ORDERED, _ordered, file);
        TEST_ACCESS(NONBLOCKING, EXPLICIT_OFFSET, _at, file, rank * COUNT);
        TEST_ACCESS(NONBLOCKING, EXPLICIT_OFFSET, _at_all, file, rank * COUNT);
        TEST_ACCESS(NONBLOCKING, INDIVIDUAL, , file);
        TEST_ACCESS(NONBLOCKING, INDIVIDUAL, _all, file);
        TEST_ACCESS(NONBLOCKING, SHARED, _shared, file);
        TEST_ACCESS(SPLIT, EXPLICIT_OFFSET, _at_all, file, rank * COUNT);
        TEST_ACCESS(SPLIT, INDIVIDUAL, _all, file);
        TEST_ACCESS(SPLIT, ORDERED, _ordered, file);
    }
    MPI_File_close(&file);
    CHECK_EQ(file, MPI_FILE_NULL);
    /* The data file and its shared pointer file have been deleted. */
    CHECK_EQ(system("! ls -A | grep -q -e '^data$' -e '^.ferry'"), 0);
    return MPI_Finalize();
}
