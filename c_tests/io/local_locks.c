/* Two hosts whose mounts keep locks local: operations that need mutual exclusion fail, and the others work. */
#include "file.h"

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    MPI_File file = open_temporary_file();
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    int is_atomic, length, values[2];
    char message[MPI_MAX_ERROR_STRING];
    int error = MPI_File_set_atomicity(file, 1);
    CHECK_ERROR(error, MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Error_string(error, message, &length);
    CHECK(strstr(message, "nolock"));
    CHECK_OK(MPI_File_get_atomicity(file, &is_atomic));
    CHECK(!is_atomic);
    CHECK_OK(MPI_File_set_atomicity(file, 0));
    CHECK_ERROR(MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_ERROR(MPI_File_read_shared(file, values, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_UNSUPPORTED_OPERATION);

    CHECK_OK(MPI_File_write_ordered(file, &(int){rank + 1}, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQ(read_file_posix(values, sizeof values), sizeof values);
    CHECK(values[0] == 1 && values[1] == 2);
    CHECK_OK(MPI_File_close(&file));
    return MPI_Finalize();
}
