/* Two ranks, each of which first caches a page, size or directory entry that the other then changes. nfs.sh gives
 * each rank its own NFS mount. An argument selects one test by name. */
#include "file.h"
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CREATE = MPI_MODE_RDWR | MPI_MODE_CREATE, FILE_BYTES = 6000 };
static char buffer[2 * FILE_BYTES];

/* Runs the statement on one rank, between barriers. */
#define ON_RANK(active_rank, statement)                                                                                \
    do {                                                                                                               \
        MPI_Barrier(MPI_COMM_WORLD);                                                                                   \
        if (rank == (active_rank)) statement;                                                                          \
        MPI_Barrier(MPI_COMM_WORLD);                                                                                   \
    } while (0)

static MPI_File open_file(MPI_Comm comm, const char *name, int amode) {
    MPI_File file;
    MPI_File_open(comm, name, amode, MPI_INFO_NULL, &file);
    return file;
}

static void write_bytes(MPI_File file, MPI_Offset offset, int count, char value) {
    memset(buffer, value, count);
    MPI_File_write_at(file, offset, buffer, count, MPI_CHAR, MPI_STATUS_IGNORE);
}

static void check_bytes(MPI_File file, MPI_Offset offset, int count, char expected) {
    MPI_Status status;
    MPI_File_read_at(file, offset, buffer, count, MPI_CHAR, &status);
    CHECK_EQ(get_count(&status, MPI_CHAR), count);
    for (int i = 0; i < count; i++) CHECK_EQ(buffer[i], expected);
}

static MPI_Offset get_size(MPI_File file) {
    MPI_Offset size;
    MPI_File_get_size(file, &size);
    return size;
}

static void check_shared_position(MPI_File file, MPI_Offset expected) {
    MPI_Offset position;
    MPI_File_get_position_shared(file, &position);
    CHECK_EQ(position, expected);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void sync_barrier_sync(MPI_File file) {
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
}

static void create_file(const char *name, char value) {
    MPI_File file = open_file(MPI_COMM_SELF, name, CREATE);
    write_bytes(file, 0, FILE_BYTES, value);
    MPI_File_close(&file);
}

static void check_file(const char *name, char expected) {
    MPI_File file = open_file(MPI_COMM_SELF, name, MPI_MODE_RDONLY);
    check_bytes(file, 0, FILE_BYTES, expected);
    MPI_File_close(&file);
}

static void close_and_delete(MPI_File file) {
    MPI_File_close(&file);
    ON_RANK(0, MPI_File_delete("data", MPI_INFO_NULL));
}

static void check_disjoint_writes(MPI_Comm comm, int amode) {
    ON_RANK(0, create_file("data", 'a'));
    MPI_File file = open_file(comm, "data", amode);
    check_bytes(file, 0, FILE_BYTES, 'a');
    MPI_Barrier(MPI_COMM_WORLD);
    write_bytes(file, 101 * rank, 101, 'b' + rank);
    sync_barrier_sync(file);
    check_bytes(file, 0, 101, 'b');
    check_bytes(file, 101, 101, 'c');
    check_bytes(file, 202, FILE_BYTES - 202, 'a');
    close_and_delete(file);
}

static void preserves_writes_of_separate_opens(void) { check_disjoint_writes(MPI_COMM_SELF, MPI_MODE_RDWR); }

static void preserves_writes_with_unique_open(void) {
    check_disjoint_writes(MPI_COMM_WORLD, MPI_MODE_RDWR | MPI_MODE_UNIQUE_OPEN);
}

static void refreshes_read_only_handle(void) {
    ON_RANK(0, create_file("data", 'a'));
    MPI_File file = open_file(MPI_COMM_SELF, "data", rank == 0 ? MPI_MODE_WRONLY : MPI_MODE_RDONLY);
    for (int round = 0; round < 4; round++) {
        int size = FILE_BYTES + 1001 * round;
        ON_RANK(0, write_bytes(file, 0, size, 'b' + round));
        sync_barrier_sync(file);
        if (round % 2) CHECK_EQ(get_size(file), size);
        if (rank == 0) continue;
        /* A read across the end of the file leaves the rest of the buffer unchanged. */
        MPI_Status status;
        memset(buffer, '-', sizeof buffer);
        MPI_File_read_at(file, 0, buffer, sizeof buffer, MPI_CHAR, &status);
        CHECK_EQ(get_count(&status, MPI_CHAR), size);
        for (int i = 0; i < (int)sizeof buffer; i++) CHECK_EQ(buffer[i], i < size ? 'b' + round : '-');
    }
    close_and_delete(file);
}

static void truncates_to_cached_size(void) {
    MPI_File file = open_temporary_file();
    for (int size = 0; size <= 100; size += 100) {
        MPI_File_set_size(file, size);
        ON_RANK(1, write_bytes(file, 0, FILE_BYTES, 'a'));
        MPI_File_set_size(file, size);
        CHECK_EQ(get_size(file), size);
    }
    MPI_File_set_size(file, FILE_BYTES);
    check_bytes(file, 100, FILE_BYTES - 100, 0);
    MPI_File_close(&file);
}

static void preallocates_write_only_file(void) {
    MPI_File file = open_file(MPI_COMM_WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_CREATE);
    ON_RANK(1, write_bytes(file, 0, FILE_BYTES, 'a'));
    MPI_File_preallocate(file, 1100001);
    MPI_File_preallocate(file, 10);
    CHECK_EQ(get_size(file), 1100001);
    MPI_File_close(&file);
    file = open_file(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY);
    check_bytes(file, 0, FILE_BYTES, 'a');
    check_bytes(file, FILE_BYTES, FILE_BYTES, 0);
    close_and_delete(file);
}

static void appends_at_current_end(void) {
    ON_RANK(1, create_file("data", 'a'));
    for (int round = 0; round < 2; round++) {
        MPI_Offset position, end = FILE_BYTES + 2 * round;
        MPI_File file = open_file(MPI_COMM_WORLD, "data", MPI_MODE_RDWR | MPI_MODE_APPEND);
        MPI_File_get_position(file, &position);
        CHECK_EQ(position, end);
        check_shared_position(file, end);
        MPI_File_write_ordered(file, "b", 1, MPI_CHAR, MPI_STATUS_IGNORE);
        sync_barrier_sync(file);
        MPI_File_seek(file, 0, MPI_SEEK_END);
        MPI_File_get_position(file, &position);
        CHECK_EQ(position, end + 2);
        MPI_File_close(&file);
    }
    ON_RANK(0, MPI_File_delete("data", MPI_INFO_NULL));
}

static void resets_shared_pointer(void) {
    for (int method = 0; method < 3; method++) {
        MPI_File file = open_temporary_file();
        int error = MPI_SUCCESS;
        MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL);
        /* Fails on a mount with local locks, which local_locks.c covers. consistency.c requires success. */
        MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
        ON_RANK(1, error = MPI_File_write_shared(file, "abc", 3, MPI_CHAR, MPI_STATUS_IGNORE));
        MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
        MPI_Bcast(&error, 1, MPI_INT, 1, MPI_COMM_WORLD);
        if (method == 0) MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL);
        if (method == 1) MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
        check_shared_position(file, method == 2 && error == MPI_SUCCESS ? 3 : 0);
        MPI_File_close(&file);
    }
}

/* These calls must work in a directory that is not writable. */
static void seeks_without_pointer_file(void) {
    MPI_File file = open_temporary_file();
    MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL);
    MPI_File_seek_shared(file, 7, MPI_SEEK_SET);
    ON_RANK(0, CHECK_EQ(glob(".ferry-pointer-*", 0, NULL, &(glob_t){0}), GLOB_NOMATCH));
    MPI_File_seek_shared(file, 2, MPI_SEEK_CUR);
    check_shared_position(file, 9);
    MPI_File_close(&file);
}

static void creates_after_failed_lookup(void) {
    struct stat attributes;
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_NO_SUCH_FILE);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    CHECK(stat("data", &attributes) != 0);
    for (int round = 0; round < 4; round++) {
        file = open_temporary_file();
        CHECK_EQ(get_size(file), 0);
        ON_RANK(1, write_bytes(file, 0, 10, 'a' + round));
        sync_barrier_sync(file);
        check_bytes(file, 0, 10, 'a' + round);
        MPI_File_close(&file);
    }
}

/* NFSv3 detects a directory change by its timestamp, which the server advances once per clock tick. */
static void wait_for_clock_tick(void) { usleep(20000); }

static void finds_file_after_failed_lookup(void) {
    CHECK(access("input", F_OK) != 0);
    wait_for_clock_tick();
    ON_RANK(0, create_file("input", 'a'));
    check_file("input", 'a');
    CHECK(access("directory/data", F_OK) != 0);
    wait_for_clock_tick();
    ON_RANK(0, CHECK_EQ(mkdir("directory", 0700), 0));
    ON_RANK(0, create_file("directory/data", 'b'));
    check_file("directory/data", 'b');
    CHECK(access("other", F_OK) != 0);
    wait_for_clock_tick();
    ON_RANK(0, create_file("other", 'c'));
    ON_RANK(1, MPI_File_delete("other", MPI_INFO_NULL));
    ON_RANK(1, MPI_File_delete("input", MPI_INFO_NULL));
    ON_RANK(1, MPI_File_delete("directory/data", MPI_INFO_NULL));
    ON_RANK(1, CHECK_EQ(rmdir("directory"), 0));
}

static void opens_new_file_after_rename(void) {
    MPI_File file = open_file(MPI_COMM_WORLD, "data", CREATE);
    ON_RANK(1, write_bytes(file, 0, FILE_BYTES, 'a'));
    MPI_File_close(&file);
    wait_for_clock_tick();
    ON_RANK(0, CHECK_EQ(rename("data", "backup"), 0));
    file = open_file(MPI_COMM_WORLD, "data", CREATE);
    ON_RANK(1, write_bytes(file, 0, FILE_BYTES, 'b'));
    MPI_File_close(&file);
    check_file("data", 'b');
    check_file("backup", 'a');
    ON_RANK(0, MPI_File_delete("data", MPI_INFO_NULL));
    ON_RANK(0, MPI_File_delete("backup", MPI_INFO_NULL));
}

static void deletes_on_close(void) {
    ON_RANK(0, CHECK_EQ(mkdir("temporary", 0700), 0));
    MPI_File file = open_file(MPI_COMM_WORLD, "temporary/data", CREATE | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_write_ordered(file, "a", 1, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    if (rank == 0) CHECK_EQ(rmdir("temporary"), 0);
}

static void strips_file_system_prefixes(void) {
    const char *names[] = {"UFS:data", "Nfs:./data", "daos:data", "pvfs2:data", "IME:data", "quobyte:data"};
    if (rank != 0) return;
    for (int i = 0; i < (int)(sizeof names / sizeof *names); i++) {
        create_file(names[i], 'a' + i);
        check_file("data", 'a' + i);
        MPI_File_delete(names[i], MPI_INFO_NULL);
    }
    /* An unknown prefix is part of the name, and so is the prefix of an existing file. */
    create_file("run:data", 'a');
    CHECK_EQ(rename("run:data", "UFS:data"), 0);
    check_file("UFS:data", 'a');
    CHECK_EQ(unlink("UFS:data"), 0);
}

#define RUN_TEST(test)                                                                                                 \
    do {                                                                                                               \
        if (argc < 2 || strcmp(argv[1], #test) == 0) test();                                                           \
        wait_for_clock_tick();                                                                                         \
        MPI_Barrier(MPI_COMM_WORLD);                                                                                   \
    } while (0)

int main(int argc, char **argv) {
    init_mpi(&argc, &argv);
    RUN_TEST(creates_after_failed_lookup);
    RUN_TEST(preserves_writes_of_separate_opens);
    RUN_TEST(preserves_writes_with_unique_open);
    RUN_TEST(refreshes_read_only_handle);
    RUN_TEST(truncates_to_cached_size);
    RUN_TEST(preallocates_write_only_file);
    RUN_TEST(appends_at_current_end);
    RUN_TEST(finds_file_after_failed_lookup);
    RUN_TEST(resets_shared_pointer);
    RUN_TEST(seeks_without_pointer_file);
    RUN_TEST(opens_new_file_after_rename);
    RUN_TEST(deletes_on_close);
    RUN_TEST(strips_file_system_prefixes);
    return MPI_Finalize();
}
