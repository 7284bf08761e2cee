/* With PR_SET_PTRACER, a rank allows tracing only by the descendants of its launcher, or of itself if it is a
 * singleton. */
#include "check.h"
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static long ptracer_pid;

/* Interposes libc's prctl. */
int prctl(int option, ...) {
    long args[4];
    va_list arguments;
    va_start(arguments, option);
    for (int index = 0; index < 4; index++) args[index] = va_arg(arguments, long);
    va_end(arguments);
    if (option == PR_SET_PTRACER) ptracer_pid = args[0];
    return (int)syscall(SYS_prctl, option, args[0], args[1], args[2], args[3]);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    CHECK_EQ(ptracer_pid, argc > 1 ? getpid() : getppid());
    return MPI_Finalize();
}
