/* Checks seeded random views, file domains and memory layouts against a model of the file. Holes must be unchanged. */
#include "file.h"

enum { FILE_BYTES = 24000, FILL_BYTE = 0x55 };

static unsigned char expected[FILE_BYTES], stored[FILE_BYTES + 1], memory[2 * FILE_BYTES];
static int file_offsets[FILE_BYTES], lengths[FILE_BYTES], displs[FILE_BYTES];

/* Assigns each block of the file to one rank, no rank or all ranks. Returns this rank's filetype, and stores the
 * offsets of its bytes in `file_offsets`. */
static MPI_Datatype create_random_view(int round, int *count) {
    int is_regular = rand() % 2, granularity = 1 << rand() % 4, max_length = rand() % 2 ? 3 : 300,
        extra_owner_count = rand() % 3;
    int block_count = 0, len = granularity * (1 + rand() % max_length), block_index = 0;
    memset(expected, FILL_BYTE, FILE_BYTES);
    *count = 0;
    for (int offset = 0; offset + len <= FILE_BYTES; block_index++) {
        int owner = (is_regular ? block_index : rand()) % (rank_count + extra_owner_count);
        for (int i = offset; i < offset + len; i++) {
            if (owner != rank_count) expected[i] = (unsigned char)(i * 7 + i / 251 + round);
            if (owner == rank || owner > rank_count) file_offsets[(*count)++] = i;
        }
        if (owner == rank || owner > rank_count) displs[block_count] = offset, lengths[block_count++] = len;
        offset += len;
        if (!is_regular) len = granularity * (1 + rand() % max_length);
    }
    MPI_Datatype type;
    MPI_Type_indexed(block_count, lengths, displs, MPI_BYTE, &type);
    return type;
}

static void run_round(MPI_File file, int round) {
    char number[16];
    sprintf(number, "%d", 500 + rand() % 9000);
    set_hint(file, "cb_buffer_size", number);
    sprintf(number, "%d", 1 + rand() % rank_count);
    set_hint(file, "cb_nodes", number);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    memset(memory, FILL_BYTE, FILE_BYTES);
    MPI_File_write_at_all(file, 0, memory, rank == 0 ? FILE_BYTES : 0, MPI_BYTE, MPI_STATUS_IGNORE);

    int count, stride = 1 + rand() % 2;
    set_view(file, 0, MPI_BYTE, create_random_view(round, &count), "native");
    MPI_Datatype element = create_strided_type(stride, MPI_BYTE);
    MPI_Type_commit(&element);
    for (int i = 0; i < count; i++) memory[i * stride] = expected[file_offsets[i]];
    /* Two concurrent calls, whose boundary can be inside a block. */
    MPI_Request requests[2];
    MPI_Status status;
    int first_count = count / 3;
    MPI_File_iwrite_all(file, memory, first_count, element, &requests[0]);
    MPI_File_iwrite_all(file, memory + first_count * stride, count - first_count, element, &requests[1]);
    for (int i = 0; i < 2; i++) MPI_Wait(&requests[i], &status);
    CHECK_EQ(get_count(&status, MPI_BYTE), count - first_count);
    CHECK_EQ(read_file_posix(stored, sizeof stored), FILE_BYTES);
    CHECK(memcmp(stored, expected, FILE_BYTES) == 0);

    int file_size = rand() % 2 ? FILE_BYTES : rand() % FILE_BYTES, readable_count = 0;
    MPI_File_set_size(file, file_size);
    while (readable_count < count && file_offsets[readable_count] < file_size) readable_count++;
    for (int is_collective = 0; is_collective < 2; is_collective++) {
        memset(memory, 0, sizeof memory);
        (is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, memory, count, element, &status);
        CHECK_EQ(get_count(&status, MPI_BYTE), readable_count);
        for (int i = 0; i < count * stride; i++) {
            CHECK_EQ(memory[i],
                     i % stride == 0 && i / stride < readable_count ? expected[file_offsets[i / stride]] : 0);
        }
    }
    MPI_Type_free(&element);
}

/* Blocks at a distance of 1 TB need two rounds of two-phase I/O: empty rounds are skipped. */
static void test_sparse_view(MPI_File file) {
    int data[2] = {rank + 1, -rank - 1}, read_back[2] = {0};
    MPI_Datatype type;
    MPI_Type_create_hvector(2, 1, 1LL << 40, MPI_INT, &type);
    set_view(file, rank * sizeof(int), MPI_INT, type, "native");
    MPI_File_write_at_all(file, 0, data, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, read_back, 2, MPI_INT, MPI_STATUS_IGNORE);
    CHECK(read_back[0] == data[0] && read_back[1] == data[1]);
}

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    MPI_File file = open_temporary_file();
    for (int round = 0; round < 30; round++) {
        if (round == 8) set_hint(file, "collective_buffering", "false");
        if (round == 12) set_hint(file, "collective_buffering", "true");
        srand(round);
        run_round(file, round);
    }
    test_sparse_view(file);
    MPI_File_close(&file);
    return MPI_Finalize();
}
