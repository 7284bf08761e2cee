/* Assertions for the C tests. A failure prints its source location and exits, which terminates the job. */
#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAIL(...)                                                                                                      \
    do {                                                                                                               \
        const char *rank_ = getenv("PMI_RANK");                                                                        \
        fprintf(stderr, "%s:%d: rank %s: ", __FILE__, __LINE__, rank_ ? rank_ : "0");                                  \
        fprintf(stderr, __VA_ARGS__);                                                                                  \
        fputc('\n', stderr);                                                                                           \
        exit(1);                                                                                                       \
    } while (0)

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) FAIL("%s is false", #condition);                                                             \
    } while (0)

/* For integers, handles and pointers. */
#define CHECK_EQ(actual, expected)                                                                                     \
    do {                                                                                                               \
        long long actual_ = (long long)(actual), expected_ = (long long)(expected);                                    \
        if (actual_ != expected_) FAIL("%s is %lld, not %s (%lld)", #actual, actual_, #expected, expected_);           \
    } while (0)

#define CHECK_STR(actual, expected)                                                                                    \
    do {                                                                                                               \
        const char *actual_ = (actual), *expected_ = (expected);                                                       \
        if (strcmp(actual_, expected_) != 0) FAIL("%s is \"%s\", not \"%s\"", #actual, actual_, expected_);            \
    } while (0)

#define CHECK_OK(call) CHECK_EQ(call, MPI_SUCCESS)

/* The call must return an error of this class, so its handler must be MPI_ERRORS_RETURN. */
#define CHECK_ERROR(call, expected)                                                                                    \
    do {                                                                                                               \
        int class_;                                                                                                    \
        MPI_Error_class((call), &class_);                                                                              \
        if (class_ != (expected)) FAIL("%s returned error class %d, not %s (%d)", #call, class_, #expected, expected); \
    } while (0)

#endif
