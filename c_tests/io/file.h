/* Helpers for the MPI-IO tests. */
#include "check.h"

static int rank, rank_count;

static inline void init_mpi(int *argc, char ***argv) {
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

/* Creates an empty file named "data", which is deleted on close. */
static inline MPI_File open_temporary_file(void) {
    MPI_File file;
    int amode = MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File_open(MPI_COMM_WORLD, "data", amode, MPI_INFO_NULL, &file);
    return file;
}

static inline void set_hint(MPI_File file, const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
}

/* Takes ownership of `filetype`. */
static inline void set_view(MPI_File file, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                            const char *datarep) {
    MPI_Type_commit(&filetype);
    MPI_File_set_view(file, disp, etype, filetype, datarep, MPI_INFO_NULL);
    MPI_Type_free(&filetype);
}

static inline MPI_Datatype create_strided_type(int stride, MPI_Datatype element) {
    MPI_Aint lb, extent;
    MPI_Datatype type;
    MPI_Type_get_extent(element, &lb, &extent);
    MPI_Type_create_resized(element, 0, stride * extent, &type);
    return type;
}

static inline int get_count(const MPI_Status *status, MPI_Datatype type) {
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

/* Collective: reads the first `len` bytes of "data" with stdio, between two barriers. */
static inline size_t read_file_posix(void *buffer, size_t len) {
    MPI_Barrier(MPI_COMM_WORLD);
    FILE *stream = fopen("data", "rb");
    CHECK(stream);
    size_t read_bytes = fread(buffer, 1, len, stream);
    fclose(stream);
    MPI_Barrier(MPI_COMM_WORLD);
    return read_bytes;
}
