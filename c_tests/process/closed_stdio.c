/* Standard descriptors that the program closes, before or after MPI_Init, stay closed. */
#include "workload.h"

static void close_stdio(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++) close(descriptor);
}

/* A library thread may briefly hold an O_PATH placeholder, on which I/O fails in the same way. */
static void check_stdio_is_closed(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++) {
        int flags = fcntl(descriptor, F_GETFL);
        if (flags != -1 && !(flags & O_PATH)) exit(10 + descriptor);
    }
    if (printf("x\n") >= 0 && fflush(stdout) == 0) exit(20);
    if (errno != EBADF) exit(21);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (strcmp(argv[1], "before") == 0) close_stdio();
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "after") == 0) close_stdio();
    char port[MPI_MAX_PORT_NAME];
    MPI_File file;
    CHECK_OK(MPI_Open_port(MPI_INFO_NULL, port));
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    CHECK_OK(MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    run_workload(MPI_COMM_WORLD);
    run_workload_across_jobs(argv);
    check_stdio_is_closed();
    CHECK_OK(MPI_File_close(&file));
    CHECK_OK(MPI_Close_port(port));
    return MPI_Finalize();
}
