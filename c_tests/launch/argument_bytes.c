/* Arguments, the environment and the working directory reach a spawned program byte for byte. */
#include "check.h"
#include <sys/stat.h>
#include <unistd.h>

static char value[] = " a\t'b' \"c\" : $d=\\\r\n\xff ";
static char *expected_args[] = {"", value, ":", " ", "-n", "endcmd\r", "", NULL};

int main(int argc, char **argv) {
    MPI_Comm intercomm;
    char path[4096] = "";
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&intercomm);
    if (intercomm == MPI_COMM_NULL) {
        MPI_Info info;
        CHECK_EQ(argc, 3);
        CHECK_STR(argv[1], "");
        CHECK_STR(argv[2], value);
        CHECK(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
        mkdir(value, 0700);
        MPI_Info_create(&info);
        MPI_Info_set(info, "wdir", value);
        CHECK_OK(MPI_Comm_spawn(path, expected_args, 1, info, 0, MPI_COMM_SELF, &intercomm, MPI_ERRCODES_IGNORE));
        MPI_Info_free(&info);
    } else {
        CHECK_EQ(argc, sizeof expected_args / sizeof *expected_args);
        for (int index = 1; index < argc; index++) CHECK_STR(argv[index], expected_args[index - 1]);
        CHECK(getenv("TEST_VALUE"));
        CHECK_STR(getenv("TEST_VALUE"), value);
        CHECK(getcwd(path, sizeof path));
        CHECK_STR(strrchr(path, '/') + 1, value);
    }
    MPI_Barrier(intercomm);
    MPI_Comm_disconnect(&intercomm);
    return MPI_Finalize();
}
