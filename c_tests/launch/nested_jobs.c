/* An MPI program that a rank starts is a separate job, whether it runs as a singleton or under mpiexec. */
#include "check.h"
#include <sys/wait.h>
#include <unistd.h>

static void check_child_size(const char *launcher, const char *program, int expected) {
    char command[4096];
    int size = 0;
    snprintf(command, sizeof command, "%s '%s' child", launcher, program);
    FILE *output = popen(command, "r");
    CHECK_EQ(fscanf(output, "%d", &size), 1);
    CHECK_EQ(pclose(output), 0);
    CHECK_EQ(size, expected);
}

static pid_t rank_pid;

static void finalize_in_parent(void) {
    if (getpid() == rank_pid) MPI_Finalize();
}

int main(int argc, char **argv) {
    int rank, size, status;
    /* As a C++ destructor would, this finalizes after the exit handlers that MPI_Init might register. */
    rank_pid = getpid();
    atexit(finalize_in_parent);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1) {
        if (rank == 0) printf("%d\n", size);
        return 0;
    }
    check_child_size("", argv[0], 1);
    check_child_size("\"$TREE/bin/mpiexec\" -n 3", argv[0], 3);
    if (fork() == 0) exit(0);
    CHECK(wait(&status) > 0 && status == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
