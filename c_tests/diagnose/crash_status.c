/* The report of a crash does not change how the process ends. The argument selects the crash. */
#include "check.h"
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction previous;

static void *write_null(void *null) { return *(volatile int *)null = 1, null; }

static void call_previous_handler(int number, siginfo_t *info, void *context) {
    previous.sa_sigaction(number, info, context);
    _exit(77);
}

int main(int argc, char **argv) {
    enum { MAPPING_BYTES = 80 << 20, STACK_BYTES = 32 << 10 };
    static char stack[STACK_BYTES];
    pthread_t thread;
    sigaltstack(&(stack_t){stack, strcmp(argv[1], "small_stack") == 0 ? 0 : SS_DISABLE, sizeof stack}, NULL);
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "unmapped") == 0) {
        /* The report's own memory may be mapped at this address. */
        volatile char *memory = mmap(NULL, MAPPING_BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        munmap((void *)memory, MAPPING_BYTES);
        (void)memory[8000];
    } else if (strcmp(argv[1], "exit") == 0) {
        MPI_Finalize();
        pthread_create(&thread, NULL, write_null, NULL);
        /* The report has started once it handles the signal of its timer. */
        do sigaction(SIGSTKFLT, NULL, &previous);
        while (previous.sa_handler == SIG_DFL);
        return 0;
    } else {
        struct sigaction action = {.sa_sigaction = call_previous_handler, .sa_flags = SA_SIGINFO};
        if (strcmp(argv[1], "chained") == 0) sigaction(SIGSEGV, &action, &previous);
        write_null(NULL);
    }
    return MPI_Finalize();
}
