/* Raises the error that the argument selects. The testlist has the expected message of the fatal error handler. */
#include "check.h"

int main(int argc, char **argv) {
    MPI_Comm comm;
    int size;
    CHECK_EQ(argc, 2);
    if (!strcmp(argv[1], "before_init")) {
        CHECK_ERROR(MPI_Comm_size(MPI_COMM_WORLD, &size), MPI_ERR_OTHER);
        puts("returned");
    }
    MPI_Init(NULL, NULL);
    if (!strcmp(argv[1], "double_init")) MPI_Init(NULL, NULL);
    if (!strcmp(argv[1], "abort")) MPI_Abort(MPI_COMM_WORLD, 256);
    if (!strcmp(argv[1], "inherited")) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_split(comm, -7, 0, &comm);
    }
    MPI_Finalize();
    if (!strcmp(argv[1], "after_finalize")) MPI_Comm_size(MPI_COMM_WORLD, &size);
}
