/* MPI works under an interval timer and on a small stack, and leaves the process's state unchanged. */
#include "workload.h"
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/time.h>

static void ignore_signal(int number) { (void)number; }

static void *run_thread(void *argv) {
    run_workload(MPI_COMM_WORLD);
    run_workload_across_jobs(argv);
    return NULL;
}

int main(int argc, char **argv) {
    struct sigaction actions[32], action = {.sa_handler = ignore_signal};
    int was_open[256], provided;
    sigset_t initial_mask, mask;
    CHECK((argv[0] = realpath(argv[0], NULL)) != NULL);
    CHECK(sigaction(SIGALRM, &action, NULL) == 0);
    for (int number = 1; number < 32; number++) sigaction(number, NULL, &actions[number]);
    for (int descriptor = 0; descriptor < 256; descriptor++) was_open[descriptor] = fcntl(descriptor, F_GETFD) != -1;
    sigprocmask(SIG_BLOCK, NULL, &initial_mask);
    umask(0777);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL) == 0);

    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    CHECK(chdir("/") == 0);
    run_workload(MPI_COMM_WORLD);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, 256 << 10) == 0);
    CHECK(pthread_create(&thread, &attributes, run_thread, argv) == 0);
    /* The timer must interrupt the thread that is in MPI. */
    sigemptyset(&mask);
    sigaddset(&mask, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_UNBLOCK, &mask, NULL);

    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++) {
        sigaction(number, NULL, &action);
        /* Ferry prints a backtrace for these, if they had the default action. */
        int is_crash = number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
        CHECK(action.sa_handler == actions[number].sa_handler || (is_crash && actions[number].sa_handler == SIG_DFL));
        CHECK_EQ(sigismember(&mask, number), sigismember(&initial_mask, number));
    }
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        int flags = fcntl(descriptor, F_GETFD);
        CHECK(was_open[descriptor] || flags == -1 || flags & FD_CLOEXEC);
    }
    CHECK_EQ(umask(022), 0777);
    return MPI_Finalize();
}
