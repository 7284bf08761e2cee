/* Calls a collective in blocking, nonblocking or persistent form, with int or large counts. */
#ifndef FORMS_H
#define FORMS_H

#include "../check.h"
#include <stdint.h>

typedef enum { BLOCKING, NONBLOCKING, PERSISTENT, FORM_COUNT } Form;

/* Completes the request of a nonblocking or persistent collective. */
static inline void complete_request(Form form, MPI_Request *request) {
    if (form == PERSISTENT) CHECK_OK(MPI_Start(request));
    if (form != BLOCKING) CHECK_OK(MPI_Wait(request, MPI_STATUS_IGNORE));
    if (form == PERSISTENT) CHECK_OK(MPI_Request_free(request));
}

#define RUN(form, blocking, nonblocking, persistent, ...)                                                              \
    do {                                                                                                               \
        MPI_Request request_;                                                                                          \
        CHECK_OK(form == BLOCKING      ? blocking(__VA_ARGS__)                                                         \
                 : form == NONBLOCKING ? nonblocking(__VA_ARGS__, &request_)                                           \
                                       : persistent(__VA_ARGS__, MPI_INFO_NULL, &request_));                           \
        complete_request(form, &request_);                                                                             \
    } while (0)

#define RUN_INT(form, Name, name, ...) RUN(form, MPI_##Name, MPI_I##name, MPI_##Name##_init, __VA_ARGS__)
#define RUN_LARGE(form, Name, name, ...) RUN(form, MPI_##Name##_c, MPI_I##name##_c, MPI_##Name##_init_c, __VA_ARGS__)

/* For collectives whose int and large-count versions accept the same arguments. */
#define RUN_INT_OR_LARGE(large, ...)                                                                                   \
    do {                                                                                                               \
        if (large) RUN_LARGE(__VA_ARGS__);                                                                             \
        else RUN_INT(__VA_ARGS__);                                                                                     \
    } while (0)

static inline uint64_t hash_pair(uint64_t a, uint64_t b) {
    uint64_t bits = (a + 1) * 0x9e3779b97f4a7c15u ^ (b + 1) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 31) * 0x94d049bb133111ebu;
    return bits ^ bits >> 29;
}

/* Runs enough collectives for `comm` to switch to the shared-memory algorithms. */
static inline void warm_up_collectives(MPI_Comm comm) {
    for (int call = 0; call < 10; call++) {
        MPI_Request request;
        CHECK_OK(MPI_Barrier(comm));
        CHECK_OK(MPI_Ibarrier(comm, &request));
        CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    }
}

#endif
