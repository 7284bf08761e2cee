/* Info objects, which work before MPI_Init and after MPI_Finalize too. */
#include "check.h"

static const char *get_info_value(MPI_Info info, const char *key) {
    static char value[MPI_MAX_INFO_VAL + 1];
    int size = sizeof value, found;
    MPI_Info_get_string(info, key, &size, value, &found);
    return found ? value : "(absent)";
}

static void test_order_and_lengths(void) {
    MPI_Info info, copy;
    char text[MPI_MAX_INFO_KEY] = "untouched";
    int count, found, size = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "zebra", "1");
    MPI_Info_set(info, "apple", "2");
    MPI_Info_set(info, "path", "/caf\xe9 ");
    MPI_Info_set(info, "zebra", "stripes");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(copy, "apple");
    MPI_Info_get_nkeys(info, &count);
    CHECK_EQ(count, 3);
    CHECK_STR(get_info_value(copy, "apple"), "(absent)");
    CHECK_STR(get_info_value(copy, "path"), "/caf\xe9 ");

    MPI_Info_get_string(copy, "zebra", &size, text, &found);
    CHECK(found && size == 8);
    CHECK_STR(text, "untouched");
    size = 4;
    MPI_Info_get_string(copy, "zebra", &size, text, &found);
    CHECK_STR(text, "str");
    MPI_Info_get(copy, "zebra", 4, text, &found);
    CHECK_STR(text, "stri");
    MPI_Info_get_valuelen(copy, "zebra", &size, &found);
    CHECK_EQ(size, 7);
    MPI_Info_get_nthkey(copy, 0, text);
    CHECK_STR(text, "zebra");
    MPI_Info_get_nthkey(copy, 1, text);
    CHECK_STR(text, "path");
    MPI_Info_free(&copy);
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);
}

static void test_invalid_arguments(void) {
    MPI_Info info, stale, environment = MPI_INFO_ENV;
    char long_text[MPI_MAX_INFO_VAL + 2] = "";
    memset(long_text, 'x', sizeof long_text - 1);
    MPI_Info_create(&info);
    CHECK_ERROR(MPI_Info_set(info, long_text, "v"), MPI_ERR_INFO_KEY);
    CHECK_ERROR(MPI_Info_set(info, "", "v"), MPI_ERR_INFO_KEY);
    CHECK_ERROR(MPI_Info_set(info, "k", long_text), MPI_ERR_INFO_VALUE);
    CHECK_ERROR(MPI_Info_delete(info, "k"), MPI_ERR_INFO_NOKEY);
    CHECK_ERROR(MPI_Info_get_nthkey(info, 0, long_text), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Info_free(&environment), MPI_ERR_INFO);
    stale = info;
    MPI_Info_free(&info);
    MPI_Info_create(&info);
    CHECK_ERROR(MPI_Info_set(stale, "k", "v"), MPI_ERR_INFO);
    MPI_Info_free(&info);
}

int main(int argc, char **argv) {
    MPI_Info environment;
    test_order_and_lengths();
    MPI_Info_create_env(argc, argv, &environment);
    CHECK_STR(get_info_value(environment, "command"), argv[0]);
    MPI_Info_free(&environment);

    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_STR(get_info_value(MPI_INFO_ENV, "argv"), "one two");
    CHECK_STR(get_info_value(MPI_INFO_ENV, "maxprocs"), "2");
    CHECK_STR(get_info_value(MPI_INFO_ENV, "thread_level"), "MPI_THREAD_SINGLE");
    test_invalid_arguments();
    MPI_Finalize();
    test_order_and_lengths();
}
