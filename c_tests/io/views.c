/* Views, seeks, sizes, modes and hints. */
#include "file.h"

static MPI_Offset get_end_position(MPI_File file, MPI_Offset size) {
    MPI_Offset individual, shared;
    MPI_File_set_size(file, size);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_seek_shared(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &individual);
    MPI_File_get_position_shared(file, &shared);
    CHECK_EQ(individual, shared);
    return individual;
}

static void test_seeks(MPI_File file) {
    CHECK_EQ(get_end_position(file, 5LL << 30), 5LL << 30);
    /* Ints 1, 2 and 4 of every 6, from byte 100. */
    MPI_Datatype indexed, resized, etype, filetype;
    MPI_Type_indexed(2, (int[]){2, 1}, (int[]){1, 4}, MPI_INT, &indexed);
    MPI_Type_create_resized(indexed, 0, 24, &resized);
    MPI_Type_free(&indexed);
    set_view(file, 100, MPI_INT, resized, "native");
    MPI_Offset sizes[] = {0, 104, 105, 108, 112, 116, 120, 128, 132},
               expected_positions[] = {0, 0, 1, 1, 2, 2, 3, 3, 4}, offset;
    for (int i = 0; i < 9; i++) CHECK_EQ(get_end_position(file, sizes[i]), expected_positions[i]);
    CHECK_EQ(get_end_position(file, 112 + (24LL << 30)), (3LL << 30) + 2);
    MPI_File_seek(file, -3, MPI_SEEK_CUR);
    MPI_File_get_position(file, &offset);
    MPI_File_get_byte_offset(file, offset, &offset);
    CHECK_EQ(offset, 92 + (24LL << 30));

    char datarep[MPI_MAX_DATAREP_STRING];
    int size;
    MPI_File_get_view(file, &offset, &etype, &filetype, datarep);
    MPI_Type_size(filetype, &size);
    CHECK(offset == 100 && etype == MPI_INT && size == 12 && strcmp(datarep, "native") == 0);
    MPI_Type_free(&filetype);
}

static void test_queries(MPI_File file) {
    MPI_Offset size;
    MPI_File_preallocate(file, 5000);
    MPI_File_preallocate(file, 10);
    MPI_File_get_size(file, &size);
    CHECK_EQ(size, 5000);

    MPI_Group group;
    MPI_Info info;
    char value[32];
    int number, found;
    MPI_File_get_group(file, &group);
    MPI_Group_size(group, &number);
    CHECK_EQ(number, rank_count);
    MPI_Group_free(&group);
    MPI_File_get_amode(file, &number);
    CHECK(number & MPI_MODE_DELETE_ON_CLOSE);
    set_hint(file, "cb_buffer_size", "12345");
    set_hint(file, "cb_buffer_size", "invalid");
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, "cb_buffer_size", &(int){sizeof value}, value, &found);
    CHECK(found && strcmp(value, "12345") == 0);
    MPI_Info_free(&info);
}

static void test_sequential_append(void) {
    MPI_File file;
    char text[16] = "";
    MPI_File_open(MPI_COMM_WORLD, "ufs:data", MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    MPI_File_write_ordered(file, rank ? "b" : "a", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_APPEND | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL,
                  &file);
    MPI_File_write_ordered(file, rank ? "d" : "c", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_SHORT, MPI_SHORT, "native", MPI_INFO_NULL);
    MPI_File_write_ordered(file, rank ? "gh" : "ef", 1, MPI_SHORT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    read_file_posix(text, sizeof text - 1);
    CHECK_STR(text, "abcdefgh");

    /* A read-only view may contain overlapping blocks. */
    MPI_Datatype overlapping;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_Type_vector(4, 2, 1, MPI_CHAR, &overlapping);
    set_view(file, 0, MPI_CHAR, overlapping, "native");
    MPI_File_read_all(file, text, 8, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK_STR(text, "abbccdde");
    MPI_File_close(&file);
    if (rank == 0) MPI_File_delete("data", MPI_INFO_NULL);
}

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    MPI_File file = open_temporary_file();
    test_queries(file);
    test_seeks(file);
    MPI_File_close(&file);
    test_sequential_append();
    return MPI_Finalize();
}
