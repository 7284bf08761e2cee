/* A single-host job opens no IP socket. Over TCP, two ranks that connect simultaneously keep one connection. */
#include "net.h"

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = -2;
    while (readdir(tasks)) count++;
    closedir(tasks);
    return count;
}

static int has_loaded(const char *library) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[1024];
    int found = 0;
    while (fgets(line, sizeof line, maps)) found |= strstr(line, library) != NULL;
    fclose(maps);
    return found;
}

int main(int argc, char **argv) {
    init_mpi();
    CHECK(argc == 2);
    for (int step = 1; step < size; step++)
        CHECK_OK(MPI_Sendrecv(NULL, 0, MPI_INT, (rank + step) % size, 0, NULL, 0, MPI_INT, (rank + size - step) % size,
                              0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    /* Waits for the threads of redundant connection attempts to close their sockets. */
    while (count_threads() > 2) usleep(1000);
    if (strcmp(argv[1], "none") == 0) {
        CHECK_EQ(count_ip_sockets(0) + count_ip_sockets(1), 0);
        CHECK_EQ(count_threads(), 1);
        CHECK(!has_loaded("libibverbs") && !has_loaded("libnss"));
    } else {
        while (count_ip_sockets(0) > size - 1) usleep(1000);
        CHECK_EQ(count_ip_sockets(0), size - 1);
    }
    CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
    return MPI_Finalize();
}
