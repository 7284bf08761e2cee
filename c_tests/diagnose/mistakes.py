"""Each function is a mistake on two ranks. python.sh looks for the lines that end with a comment in the reports."""

# mypy: disable-error-code="import-not-found"
import ctypes
import sys
import threading
import time

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank


def receive_first() -> None:
    np.ones((200, 200)) @ np.ones((200, 200))
    world.recv(source=peer, tag=1)  # receive_first


def poll_wrong_tag() -> None:
    world.isend(0, peer, tag=7)
    request = world.irecv(source=peer, tag=8)
    while not request.Test():  # poll_wrong_tag
        pass


def send_invalid_address() -> None:
    world.Send(MPI.buffer.fromaddress(16, 4), peer)  # send_invalid_address


def send_invalid_rank() -> None:
    world.Set_errhandler(MPI.ERRORS_ARE_FATAL)
    world.send(0, 7)  # send_invalid_rank


def receive_wrong_type() -> None:
    world.Sendrecv(np.zeros(2, np.int32), peer, recvbuf=np.zeros(2, np.float32))  # receive_wrong_type


def arrive_late() -> None:
    time.sleep(0.5 * world.rank)
    world.Barrier()  # arrive_late


def poll_beside_gil_holder() -> None:
    """Correct: one thread keeps the GIL for long, while another polls, and later sends."""
    if world.rank == 1:
        world.recv(source=0)
        world.send(0, 0)
        return
    request = world.irecv(source=1)
    threading.Timer(0.7, ctypes.PyDLL(None).sleep, [4]).start()
    deadline = time.monotonic() + 2
    while time.monotonic() < deadline:
        assert not request.Test()
    time.sleep(2)
    world.send(0, 1)
    request.wait()


globals()[sys.argv[1]]()
