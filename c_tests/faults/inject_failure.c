/* The last rank fails in the mode that the argument selects, while the other ranks send to it. */
#include "check.h"
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char **argv) {
    CHECK_EQ(argc, 2);
    const char *mode = argv[1];
    int rank, size;
    if (strncmp(mode, "early", 5) == 0 && atoi(getenv("PMI_RANK")) == atoi(getenv("PMI_SIZE")) - 1)
        return atoi(mode + 5);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("%d %d initialized\n", getpid(), getppid());
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == size - 1) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        if (strcmp(mode, "crash") == 0) raise(SIGSEGV);
        if (strcmp(mode, "kill") == 0) raise(SIGKILL);
        if (strncmp(mode, "exit", 4) == 0) exit(atoi(mode + 4));
        if (strncmp(mode, "abort", 5) == 0) {
            printf("unflushed output");
            MPI_Abort(MPI_COMM_WORLD, atoi(mode + 5));
        }
        pause();
    }
    /* Large messages make the remaining ranks access the failed rank's memory. */
    static char message[1 << 20];
    for (;;) MPI_Ssend(message, sizeof message, MPI_CHAR, size - 1, 0, MPI_COMM_WORLD);
}
