#!/bin/sh
# Two nodes of a real Slurm.
# shellcheck source=c_tests/launch/cluster
. "$SOURCE/cluster"
export SLURM_CONF="$PWD/slurm.conf"
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=head
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
SlurmdPidFile=/run/spool/pid
TmpFS=/run/spool
MailProg=/bin/true
GresTypes=gpu
NodeName=n[1-2] CPUs=4 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
END
mkdir /run/spool
for index in 0 1; do mknod /run/gpu$index c 1 3; done
echo 'Name=gpu File=/run/gpu[0-1]' >gres.conf
slurmctld -D >controller.log 2>&1 &
wait_until grep 'Running as primary' controller.log
for host_index in 1 2; do add_host $host_index sh -c 'mount -t tmpfs spool /run/spool && slurmd -D'; done
are_nodes_idle() { [ "$(sinfo -h -t idle -o %D)" = 2 ]; }
wait_until are_nodes_idle

open_mpi=$("$SOURCE/../../scripts/fetch-third-party" openmpi)
cc -I"$open_mpi/include" -I"$SOURCE/.." "$SOURCE/print_hosts.c" -o for_open_mpi "$open_mpi/lib/libmpi.so.40" \
    -Wl,--allow-shlib-undefined

cat >allocation <<'END'
. "$SOURCE/common"
[ ! -e "$TREE/lib/ferry/libmpi.so.40" ] || for kind in pmi2 pmix; do
    check_command 0 '4 ranks: n1 n1 n2 n2' srun --mpi=$kind "$TREE/bin/ferry-run" ./for_open_mpi
done
check_command 0 '4 ranks: n1 n1 n2 n2' srun --mpi=pmi2 ./print_hosts
check_command 0 '4 ranks: n1 n2 n1 n2' srun --mpi=pmi2 -m cyclic ./print_hosts
check_command 0 '4 ranks: n1 n1 n2 n2' srun --mpi=pmix ./print_hosts
check_command 0 '4 ranks: n1 n2 n1 n2' srun --mpi=pmix -m cyclic ./print_hosts
check_command 1 'srun --mpi=pmi2' srun --mpi=none sh -c './print_hosts || exit 1'
check_command 0 '4 ranks: n1 n1 n2 n2' "$MPIEXEC" ./print_hosts
check_command 0 '3 ranks: n1 n2 n1' srun -N1 -n1 -w n1 --overlap "$MPIEXEC" -host n1,n2 -n 3 ./print_hosts
check_command 0 '1 step' sh -c 'echo "$("$MPIEXEC" printenv SLURM_STEP_ID | sort -u | wc -l) step"'
check_command 42 'rank 3 on n2 aborted' "$MPIEXEC" ./print_hosts abort
check_command 1 'lost host n2' "$MPIEXEC" sh "$SOURCE/kill_agent"
head -c 2000000 /dev/urandom >input
"$MPIEXEC" -n 1 cat <input >copy
cmp input copy
for kind in pmi2 pmix; do if srun --mpi=$kind ./print_hosts abort >output 2>&1; then exit 1; fi; done
END
salloc -Q -N2 --ntasks-per-node=2 sh allocation || { tail -n 5 ./*.log && exit 1; }
wait_until have_all_ranks_exited

# check_gpus EXPECTED OPTION...: in an allocation with these options, every rank sees all the job's GPUs on its host.
check_gpus() {
    expected_gpus=$1
    shift
    salloc -Q -N2 "$@" "$MPIEXEC" printenv CUDA_VISIBLE_DEVICES >output
    [ "$(sort output | xargs)" = "$expected_gpus" ] || { echo "with $*:" && cat output && exit 1; }
}
check_gpus '0,1 0,1 0,1 0,1' -n4 --gpus-per-node=2 --ntasks-per-gpu=1
check_gpus '0,1 0,1 0,1 0,1' -n4 --gpus-per-task=1
check_gpus '0 0,1 0,1' -n3 --gpus-per-task=1
