/* Striping hints set the layout of a new Lustre file, and give each aggregator the stripes of one storage target.
 * This program simulates Lustre by replacing three functions of the C library. */
#define _GNU_SOURCE
#include "file.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STRIPE_BYTES = 128 << 10, STRIPE_COUNT = 2, RANK_BYTES = 300000 };
static int layout_count, write_count;

int statfs(const char *path, struct statfs *status) {
    int result = (int)syscall(SYS_statfs, path, status);
    status->f_type = 0x0bd00bd0;
    return result;
}

int ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    uint32_t *layout = va_arg(arguments, uint32_t *);
    va_end(arguments);
    if (request != _IOW('f', 154, long)) return (int)syscall(SYS_ioctl, descriptor, request, layout);
    CHECK(fcntl(descriptor, F_GETFL) & O_ASYNC);
    CHECK(layout[0] == 0x0bd10bd0 && layout[6] == STRIPE_BYTES && layout[7] == (0xffff0000 | STRIPE_COUNT));
    layout_count++;
    return 0;
}

ssize_t pwrite(int descriptor, const void *data, size_t len, off_t offset) {
    CHECK_EQ(offset / STRIPE_BYTES, (offset + (off_t)len - 1) / STRIPE_BYTES);
    CHECK_EQ(offset / STRIPE_BYTES % STRIPE_COUNT, rank);
    write_count++;
    return syscall(SYS_pwrite64, descriptor, data, len, offset);
}

int main(int argc, char **argv) {
    static char data[RANK_BYTES], copy[RANK_BYTES];
    MPI_Info info;
    MPI_File file;
    init_mpi(&argc, &argv);
    MPI_Info_create(&info);
    MPI_Info_set(info, "striping_unit", "131072");
    MPI_Info_set(info, "striping_factor", "2");
    MPI_Info_set(info, "collective_buffering", "true");
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, info, &file);
    MPI_Info_free(&info);
    CHECK_EQ(layout_count, rank == 0);

    memset(data, 'a' + rank, sizeof data);
    MPI_File_write_at_all(file, rank * RANK_BYTES, data, RANK_BYTES, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK_EQ(write_count > 0, rank < STRIPE_COUNT);
    MPI_File_read_at_all(file, rank * RANK_BYTES, copy, RANK_BYTES, MPI_CHAR, MPI_STATUS_IGNORE);
    CHECK(memcmp(data, copy, sizeof data) == 0);

    char value[16];
    int len = sizeof value, is_set;
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, "striping_factor", &len, value, &is_set);
    CHECK(is_set && strcmp(value, "2") == 0);
    MPI_Info_free(&info);
    MPI_File_close(&file);
    return MPI_Finalize();
}
