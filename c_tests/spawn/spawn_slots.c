/* Failed spawns and exited children release their slots. The host file has free slots for two children. */
#include "check.h"
#include <unistd.h>

static int spawn_children(const char *program, const char *host, int count) {
    MPI_Comm children;
    MPI_Info info;
    MPI_Info_create(&info);
    if (host) MPI_Info_set(info, "host", host);
    int code = MPI_Comm_spawn(program, MPI_ARGV_NULL, count, info, 0, MPI_COMM_SELF, &children, MPI_ERRCODES_IGNORE);
    if (code == MPI_SUCCESS) CHECK_OK(MPI_Comm_disconnect(&children));
    MPI_Info_free(&info);
    return code;
}

static int has_error_text(int code, const char *expected) {
    char text[MPI_MAX_ERROR_STRING];
    int len;
    CHECK_OK(MPI_Error_string(code, text, &len));
    return strstr(text, expected) != NULL;
}

int main(int argc, char **argv) {
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL) {
        MPI_Comm_disconnect(&parent);
        return MPI_Finalize();
    }
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int round = 0; round < 3; round++) {
        CHECK_ERROR(spawn_children("./absent", NULL, 2), MPI_ERR_SPAWN);
        int code = spawn_children(argv[0], "localhost,unreachable1,unreachable2", 3);
        CHECK_ERROR(code, MPI_ERR_SPAWN);
        CHECK(has_error_text(code, "cannot reach host"));
        /* The last children may not have exited yet. */
        while ((code = spawn_children(argv[0], NULL, 2)) != MPI_SUCCESS) {
            CHECK(has_error_text(code, "max_slots"));
            usleep(10000);
        }
    }
    return MPI_Finalize();
}
