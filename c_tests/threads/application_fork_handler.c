/* One thread forks while another calls MPI with a mutex held that the program's own fork handler locks. */
#include "check.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int is_forking;

static void lock_before_fork(void) {
    is_forking = 1;
    pthread_mutex_lock(&mutex);
}

static void unlock_after_fork(void) { pthread_mutex_unlock(&mutex); }

static void *fork_child(void *unused) {
    int status;
    pid_t child = fork();
    if (child == 0) _exit(7);
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(WEXITSTATUS(status), 7);
    return unused;
}

int main(void) {
    int provided;
    pthread_t thread;
    pthread_atfork(lock_before_fork, unlock_after_fork, unlock_after_fork);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, NULL, fork_child, NULL);
    while (!is_forking) sched_yield();
    CHECK_OK(MPI_Barrier(MPI_COMM_WORLD));
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    return MPI_Finalize();
}
