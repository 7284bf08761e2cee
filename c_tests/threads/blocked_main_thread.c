/* Rank 0's main thread blocks in a call that rank 1 joins only after rank 0's worker thread has used MPI. */
#include "check.h"
#include <pthread.h>
#include <unistd.h>

static pthread_t worker;

static void *run_worker(void *marker_path) {
    MPI_Info info;
    usleep(50000);
    CHECK_OK(MPI_Info_create(&info));
    CHECK_OK(MPI_Info_free(&info));
    if (strcmp(marker_path, "session") == 0) {
        MPI_Session session;
        CHECK_OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
        CHECK_OK(MPI_Session_finalize(&session));
    }
    FILE *marker = fopen(marker_path, "w");
    CHECK(marker && fclose(marker) == 0);
    return NULL;
}

#define RUN_BLOCKED(marker_path, call)                                                                                 \
    do {                                                                                                               \
        if (rank == 0) CHECK_EQ(pthread_create(&worker, NULL, run_worker, marker_path), 0);                            \
        while (rank != 0 && access(marker_path, F_OK) != 0) usleep(1000);                                              \
        CHECK_OK(call);                                                                                                \
        if (rank == 0) pthread_join(worker, NULL);                                                                     \
    } while (0)

int main(void) {
    const int rank = atoi(getenv("PMI_RANK"));
    int provided, value = rank, *base;
    MPI_Win win;
    RUN_BLOCKED("init", MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided));
    RUN_BLOCKED("recv", rank == 0 ? MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
                                  : MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD));
    CHECK_EQ(value, 1);
    for (int i = 0; i < 2000; i++) MPI_Barrier(MPI_COMM_WORLD);
    RUN_BLOCKED("barrier", MPI_Barrier(MPI_COMM_WORLD));
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    RUN_BLOCKED("fence", MPI_Win_fence(0, win));
    MPI_Win_free(&win);
    RUN_BLOCKED("session", MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQ(value, 2);
    RUN_BLOCKED("finalize", MPI_Finalize());
    return 0;
}
