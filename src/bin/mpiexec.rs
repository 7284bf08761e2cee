//! `mpiexec`, also installed as `mpirun`.

fn main() {
    std::process::exit(ferry::launcher::main())
}
