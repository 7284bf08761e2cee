/* Partitioned requests keep no memory for tags that are no longer in use, and still match in order of creation. */
#include "usage.h"

static int rank;

static MPI_Request create_request(int *buffer, int tag) {
    MPI_Request request;
    if (rank == 0) MPI_Psend_init(buffer, 1, 1, MPI_INT, 1, tag, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else MPI_Precv_init(buffer, 1, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    return request;
}

static void transfer_on_tags(int first_tag, int tag_count) {
    for (int tag = first_tag; tag < first_tag + tag_count; tag++) {
        int unused, value = rank == 0 ? tag : -1;
        /* A pair that is never started still counts in the matching order, whichever rank frees its request first. */
        MPI_Request unstarted = create_request(&unused, tag);
        if (tag % 2 == rank) MPI_Request_free(&unstarted);
        MPI_Request request = create_request(&value, tag);
        MPI_Start(&request);
        if (rank == 0) MPI_Pready(0, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(value, tag);
        MPI_Request_free(&request);
        if (unstarted != MPI_REQUEST_NULL) MPI_Request_free(&unstarted);
        if (tag % 100 == 0) MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    transfer_on_tags(0, 1000);
    long heap_before_kb = get_heap_kb();
    transfer_on_tags(1000, 20000);
    CHECK(get_heap_kb() - heap_before_kb < 200);
    return MPI_Finalize();
}
