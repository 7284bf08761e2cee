/* Ranks that are not dumpable communicate through shared memory, also with one that is outside MPI. */
#include "workload.h"
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Root could otherwise open any process's descriptors. */
static void drop_capabilities(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[2];
    CHECK(syscall(SYS_capget, &header, data) == 0);
    data[0].effective &= ~(1u << CAP_SYS_PTRACE);
    CHECK(syscall(SYS_capset, &header, data) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    int rank, size, value = 42;
    MPI_Comm parent;
    drop_capabilities();
    if (strcmp(argv[1], "before") == 0) prctl(PR_SET_DUMPABLE, 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_parent(&parent);
    if (strcmp(argv[1], "after") == 0 || (strcmp(argv[1], "odd") == 0 && rank % 2)) prctl(PR_SET_DUMPABLE, 0);

    if (parent == MPI_COMM_NULL && size > 1 && rank == 0) {
        wait_for_file("ready");
        CHECK_OK(MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD));
        create_file("sent");
    } else if (parent == MPI_COMM_NULL && rank == 1) {
        create_file("ready");
        wait_for_file("sent");
        CHECK_OK(MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    }
    run_workload(MPI_COMM_WORLD);
    if (strcmp(argv[1], "dumpable") != 0) run_workload_across_jobs(argv);
    CHECK_EQ(count_ip_sockets(), 0);
    return MPI_Finalize();
}
