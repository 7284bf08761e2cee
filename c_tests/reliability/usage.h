/* Memory usage of this process. */
#include "check.h"
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns `field` of /proc/self/status. */
static inline long get_status_kb(const char *field) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kb = -1;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0) kb = atol(line + strlen(field) + 1);
    fclose(status);
    CHECK(kb >= 0);
    return kb;
}

static inline long get_heap_kb(void) {
    struct mallinfo2 heap = mallinfo2();
    return (long)((heap.uordblks + heap.hblkhd) >> 10);
}

/* Counts the mappings of this process's memfd and of its peers' memfds. */
static inline long count_shared_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    long count = 0;
    while (fgets(line, sizeof line, maps)) count += strstr(line, "/memfd:ferry") != NULL;
    fclose(maps);
    return count;
}

/* Returns the allocated size of this process's memfd, mapped or not. */
static inline long get_memfd_kb(void) {
    for (int descriptor = 0; descriptor < 256; descriptor++) {
        char path[32], target[32] = "";
        struct stat file;
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "/memfd:ferry") && stat(path, &file) == 0)
            return file.st_blocks / 2;
    }
    FAIL("this process has no memfd");
}
