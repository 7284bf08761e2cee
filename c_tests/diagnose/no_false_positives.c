/* Correct code that resembles the errors that --check reports. */
#include "program.h"

static void run(void) {
    int next = (rank + 1) % size, previous = (rank + size - 1) % size, flag = 0;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Message message;

    /* Messages with one envelope and different types, completed out of order. */
    MPI_Irecv(&other[0], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
    MPI_Irecv(&other[1], 1, MPI_FLOAT, previous, MPI_ANY_TAG, WORLD, &requests[1]);
    MPI_Isend(data, 1, MPI_INT, next, 0, WORLD, &requests[2]);
    MPI_Isend(data, 1, MPI_FLOAT, next, 0, WORLD, &requests[3]);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Waitall(4, requests, statuses);

    /* A matched probe, and a buffer that is reused once the request is known to be complete. */
    MPI_Isend(data, 1, MPI_DOUBLE, next, 0, WORLD, &requests[0]);
    MPI_Mprobe(previous, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(other, 1, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
    while (!flag) MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE);
    data[0]++;
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    /* Receives that interleave, with a type that differs from the sender's only in layout. */
    MPI_Datatype even;
    MPI_Type_vector(4, 1, 2, MPI_INT, &even);
    MPI_Type_commit(&even);
    for (int i = 0; i < 2; i++) {
        MPI_Recv_init(&other[i], 1, even, previous, i, WORLD, &requests[i]);
        MPI_Send_init(data, 3, MPI_INT, next, i, WORLD, &requests[2 + i]);
    }
    MPI_Type_free(&even);
    for (int round = 0; round < 3; round++, data[0]++) {
        MPI_Startall(4, requests);
        for (flag = 0; !flag;) MPI_Request_get_status(requests[2], &flag, MPI_STATUS_IGNORE);
        for (flag = 0; !flag;) MPI_Request_get_status_all(4, requests, &flag, statuses);
        data[1]++;
        MPI_Waitall(4, requests, statuses);
    }
    for (int i = 0; i < 4; i++) MPI_Request_free(&requests[i]);

    /* A cancelled send, followed by a message with the same envelope and another type. */
    MPI_Issend(data, 1, MPI_INT, rank, 9, WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(data, 1, MPI_FLOAT, rank, 9, rank, 9, WORLD, MPI_STATUS_IGNORE);

    /* Arguments that are not significant may have any value. */
    if (rank == 0) MPI_Gather(MPI_IN_PLACE, -1, MPI_DATATYPE_NULL, other, 1, MPI_2INT, 0, WORLD);
    else MPI_Gather(data, 2, MPI_INT, NULL, 7, MPI_DOUBLE, 0, WORLD);
}
