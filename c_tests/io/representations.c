/* external32, and representations that the program registers. Views scale with the file's element sizes. */
#include "file.h"

/* The user-defined representation stores a long as one digit, and rejects values above 9. */
static int get_digit_extent(MPI_Datatype type, MPI_Aint *extent, void *state) {
    CHECK(type == MPI_LONG && state == &rank);
    *extent = 1;
    return MPI_SUCCESS;
}

static int read_digits_c(void *user_buffer, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position,
                         void *state) {
    CHECK(type == MPI_LONG && state == &rank);
    for (MPI_Count i = 0; i < count; i++) ((long *)user_buffer)[position + i] = ((char *)file)[i] - '0';
    return MPI_SUCCESS;
}

static int write_digits_c(void *user_buffer, MPI_Datatype type, MPI_Count count, void *file, MPI_Offset position,
                          void *state) {
    CHECK(type == MPI_LONG && state == &rank);
    for (MPI_Count i = 0; i < count; i++) {
        long value = ((long *)user_buffer)[position + i];
        if (value > 9) return MPI_ERR_OTHER;
        ((char *)file)[i] = (char)('0' + value);
    }
    return MPI_SUCCESS;
}

static int read_digits(void *user_buffer, MPI_Datatype type, int count, void *file, MPI_Offset position, void *state) {
    return read_digits_c(user_buffer, type, count, file, position, state);
}

static int write_digits(void *user_buffer, MPI_Datatype type, int count, void *file, MPI_Offset position, void *state) {
    return write_digits_c(user_buffer, type, count, file, position, state);
}

/* The two ranks write the values 1 to 4, interleaved. */
static MPI_File check_round_trip(const char *datarep, const char *expected, size_t element_bytes) {
    MPI_File file = open_temporary_file();
    MPI_Datatype filetype;
    MPI_Aint extent;
    MPI_Count large_extent;
    MPI_Type_create_subarray(1, (int[]){2}, (int[]){1}, &rank, MPI_ORDER_C, MPI_LONG, &filetype);
    set_view(file, 0, MPI_LONG, filetype, datarep);
    MPI_File_get_type_extent(file, MPI_LONG, &extent);
    MPI_File_get_type_extent_c(file, MPI_LONG, &large_extent);
    CHECK((size_t)extent == element_bytes && large_extent == extent);

    MPI_Status status;
    char stored[64];
    long read_back[3] = {-1, -1, -1};
    MPI_File_write_all(file, (long[]){1 + rank, 3 + rank}, 2, MPI_LONG, &status);
    CHECK_EQ(get_count(&status, MPI_LONG), 2);
    CHECK(read_file_posix(stored, sizeof stored) == 4 * element_bytes &&
          memcmp(stored, expected, 4 * element_bytes) == 0);
    MPI_File_read_at(file, 0, read_back, 3, MPI_LONG, &status);
    CHECK(get_count(&status, MPI_LONG) == 2 && read_back[0] == 1 + rank && read_back[1] == 3 + rank &&
          read_back[2] == -1);
    return file;
}

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    MPI_Register_datarep("digits", read_digits, write_digits, get_digit_extent, &rank);
    MPI_Register_datarep_c("large digits", read_digits_c, write_digits_c, get_digit_extent, &rank);
    MPI_File file = check_round_trip("external32", "\0\0\0\1\0\0\0\2\0\0\0\3\0\0\0\4", 4);
    MPI_File_close(&file);
    file = check_round_trip("internal", (const char *)(long[]){1, 2, 3, 4}, sizeof(long));
    MPI_File_close(&file);
    file = check_round_trip("large digits", "1234", 1);
    MPI_File_close(&file);
    file = check_round_trip("digits", "1234", 1);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write(file, &(long){10}, 1, MPI_LONG, MPI_STATUS_IGNORE), MPI_ERR_CONVERSION);
    CHECK_ERROR(MPI_Register_datarep("digits", NULL, NULL, get_digit_extent, NULL), MPI_ERR_DUP_DATAREP);
    MPI_File_close(&file);
    return MPI_Finalize();
}
