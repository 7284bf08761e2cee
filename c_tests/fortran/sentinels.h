! The body of a test of the sentinels, for mpif.h and the mpi module. It needs two ranks.
  integer :: ierror, rank, peer, value, datatype, graph, requests(2), indegree, outdegree, size, received(1)
  integer(MPI_ADDRESS_KIND) :: address(1)
  logical :: is_weighted
#ifdef OPEN_MPI
  integer :: attached(100)
#endif

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  peer = 1 - rank

  value = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  CHECK(ierror == MPI_SUCCESS .and. value == 3)

  value = 10 + rank
  call MPI_Get_address(value, address(1), ierror)
  call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, datatype, ierror)
  call MPI_Type_commit(datatype, ierror)
  MPI_STATUS_IGNORE = -7
  MPI_STATUSES_IGNORE = -7
  call MPI_Sendrecv(MPI_BOTTOM, 1, datatype, peer, 0, received, 1, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, &
                    MPI_STATUS_IGNORE, ierror)
  CHECK(received(1) == 10 + peer .and. all(MPI_STATUS_IGNORE == -7))
  call MPI_Type_free(datatype, ierror)
  CHECK(datatype == MPI_DATATYPE_NULL)

#ifdef OPEN_MPI
  call MPI_Buffer_attach(attached, 400, ierror)
#else
  call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0, ierror)
#endif
  call MPI_Ibsend(rank, 1, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(1), ierror)
  call MPI_Irecv(received, 1, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(2), ierror)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
  CHECK(received(1) == peer .and. all(MPI_STATUSES_IGNORE == -7))
  ! The buffer argument is unused in these bindings.
  call MPI_Buffer_detach(value, size, ierror)
  CHECK(value == 10 + rank)

  call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [peer], MPI_UNWEIGHTED, 1, [peer], MPI_UNWEIGHTED, &
                                      MPI_INFO_NULL, .false., graph, ierror)
  call MPI_Dist_graph_neighbors_count(graph, indegree, outdegree, is_weighted, ierror)
  CHECK(indegree == 1 .and. .not. is_weighted)
  call MPI_Comm_free(graph, ierror)
  call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, [peer], MPI_WEIGHTS_EMPTY, 0, [peer], MPI_WEIGHTS_EMPTY, &
                                      MPI_INFO_NULL, .false., graph, ierror)
  call MPI_Dist_graph_neighbors_count(graph, indegree, outdegree, is_weighted, ierror)
  CHECK(outdegree == 0 .and. is_weighted)
  call MPI_Comm_free(graph, ierror)

  CHECK(MPI_Aint_diff(MPI_Aint_add(address(1), 8_MPI_ADDRESS_KIND), address(1)) == 8)
  CHECK(MPI_Wtick() > 0)
  call MPI_Finalize(ierror)
