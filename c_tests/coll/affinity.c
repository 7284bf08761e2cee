/* Oversubscribed ranks migrate between CPUs, but each keeps the affinity mask that it inherited or set. */
#define _GNU_SOURCE
#include "../check.h"
#include <sched.h>

static void check_affinity_after_barriers(const cpu_set_t *expected) {
    for (int i = 0; i < 2000; i++) CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
    cpu_set_t actual;
    CHECK_EQ(sched_getaffinity(0, sizeof actual, &actual), 0);
    CHECK(CPU_EQUAL(&actual, expected));
}

int main(int argc, char **argv) {
    cpu_set_t initial, restricted;
    CHECK_EQ(sched_getaffinity(0, sizeof initial, &initial), 0);
    CHECK_OK(MPI_Init(&argc, &argv));
    check_affinity_after_barriers(&initial);

    int first_cpu = 0;
    while (!CPU_ISSET(first_cpu, &initial)) first_cpu++;
    CPU_ZERO(&restricted);
    CPU_SET(first_cpu, &restricted);
    CHECK_EQ(sched_setaffinity(0, sizeof restricted, &restricted), 0);
    check_affinity_after_barriers(&restricted);

    CHECK_EQ(sched_setaffinity(0, sizeof initial, &initial), 0);
    check_affinity_after_barriers(&initial);
    return MPI_Finalize();
}
