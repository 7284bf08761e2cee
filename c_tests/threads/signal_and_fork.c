/* A signal handler and forked children make inquiries while other calls hold the library lock.
 * Usage: signal_and_fork funneled|multiple */
#include "check.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIN_SIGNAL_COUNT = 500, CHILD_COUNT = 20, INQUIRIES_PER_CHILD = 5000 };

static atomic_int signal_count, is_forking_done;
static int rank, size;

static int are_inquiries_correct(void) {
    int actual_rank = -1, actual_size = -1, type_size = -1;
    MPI_Comm_rank(MPI_COMM_WORLD, &actual_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &actual_size);
    MPI_Type_size(MPI_INT, &type_size);
    return actual_rank == rank && actual_size == size && type_size == sizeof(int);
}

static void handle_alarm(int signal_number) {
    (void)signal_number;
    if (!are_inquiries_correct()) _exit(3);
    signal_count++;
}

static void *fork_children(void *unused) {
    for (int i = 0; i < CHILD_COUNT; i++) {
        int status;
        CHECK(are_inquiries_correct());
        pid_t child = fork();
        if (child == 0) {
            /* Enough calls for a poll to become due, which would consume the parent's messages. */
            for (int j = 0; j < INQUIRIES_PER_CHILD; j++)
                if (!are_inquiries_correct()) _exit(4);
            _exit(0);
        }
        CHECK_EQ(waitpid(child, &status, 0), child);
        CHECK_EQ(status, 0);
    }
    is_forking_done = 1;
    return unused;
}

int main(int argc, char **argv) {
    int provided;
    pthread_t thread;
    CHECK_EQ(argc, 2);
    MPI_Init_thread(NULL, NULL, strcmp(argv[1], "multiple") ? MPI_THREAD_FUNNELED : MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(are_inquiries_correct());
    signal(SIGALRM, handle_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    CHECK_EQ(pthread_create(&thread, NULL, fork_children, NULL), 0);
    for (int round = 0, is_done = 0; !is_done; round++) {
        int value = round;
        MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        CHECK_EQ(value, round);
        is_done = is_forking_done && signal_count >= MIN_SIGNAL_COUNT;
        MPI_Allreduce(MPI_IN_PLACE, &is_done, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    }
    signal(SIGALRM, SIG_IGN);
    pthread_join(thread, NULL);
    return MPI_Finalize();
}
