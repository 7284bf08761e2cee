/* A handler that the program installs before MPI_Init stays, and can resume after a fault as a language runtime does. */
#include "check.h"
#include <mpi.h>
#include <signal.h>
#include <sys/mman.h>

static volatile char *page;

static void unprotect_page(int number) { (void)number, mprotect((void *)page, 1, PROT_READ | PROT_WRITE); }

int main(int argc, char **argv) {
    stack_t stack;
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, unprotect_page);
    MPI_Init(&argc, &argv);
    *page = 1;
    CHECK_EQ(*page, 1);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    return MPI_Finalize();
}
