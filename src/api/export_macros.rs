//! Macros that define a family of exported functions from one definition.
//!
//! cbindgen does not expand macros. `xtask/src/export_macros.rs` reads their invocations, and gives cbindgen the
//! signature of each function.

/// Exports a function and its large-count variants (`_c`, and the deprecated `_x`):
///
/// ```text
/// export_count_variants! {
///     /// The summary for the C header.
///     fn [Pack_size, Pack_size_c](incount: Count, datatype: MPI_Datatype, comm: MPI_Comm, size: *mut Count)
///         on comm => ...;
/// }
/// ```
///
/// In the first function, `Count` is `c_int` and `Displacement` is `MPI_Aint`. In the others, both are `MPI_Count`.
/// The optional `on`, `fast_path` and `vci_path` clauses and the body are those of `call!`.
macro_rules! export_count_variants {
    (@variants [$($name:ident)::+ $(, $($large_name:ident)::+)+] $parameters:tt $target:tt $paths:tt $body:expr) => {
        export_count_variants!(@function $($name)::+<c_int, MPI_Aint> $parameters $target $paths $body);
        $(export_count_variants!(@function $($large_name)::+<MPI_Count, MPI_Count> $parameters $target $paths $body);)+
    };
    (
        @function $($name:ident)::+<$count:ty, $displacement:ty> ($($parameter:ident: $type:ty),+ $(,)?)
        $target:tt ($($clause:ident $path:expr),*) $body:expr
    ) => {
        #[allow(dead_code, reason = "a signature may use only one of the aliases")]
        const _: () = {
            type Count = $count;
            type Displacement = $displacement;

            #[unsafe(export_name = concat!("P", get_c_name!($($name)::+)))]
            unsafe extern "C" fn function($($parameter: $type),+) -> c_int {
                call!($($name)::+($($parameter),+) on $target $(, $clause $path)* => $body)
            }
        };
    };
    ($(
        $(#[doc = $doc:literal])+
        fn $names:tt $parameters:tt $(on $target:ident)? $(, $clause:ident $path:expr)* => $body:expr;
    )+) => {
        $(export_count_variants!(@variants $names $parameters ($($target)?) ($($clause $path),*) $body);)+
    };
}

/// Exports the conversions between a handle type and `int`. Each entry is
/// `[X_toint, X_fromint, X_c2f, X_f2c](parameter: type);`. The standard ABI omits `c2f` and `f2c`.
macro_rules! export_handle_conversions {
    (@pair $to_integer:ident $from_integer:ident $handle:ident $type:ty) => {
        #[unsafe(export_name = concat!("PMPI_", stringify!($to_integer)))]
        extern "C" fn $to_integer($handle: $type) -> c_int {
            profiling_alias!($to_integer);
            $handle.bits() as c_int
        }

        #[unsafe(export_name = concat!("PMPI_", stringify!($from_integer)))]
        extern "C" fn $from_integer($handle: c_int) -> $type {
            profiling_alias!($from_integer);
            Handle::from_bits($handle as u32)
        }
    };
    ($([$toint:ident, $fromint:ident, $c2f:ident, $f2c:ident]($handle:ident: $type:ty);)+) => {$(
        export_handle_conversions!(@pair $toint $fromint $handle $type);
        #[cfg(not(feature = "standard-abi"))]
        export_handle_conversions!(@pair $c2f $f2c $handle $type);
    )+};
}

/// Exports each `"SYMBOL" = pointer;` as a mutable variable.
#[cfg(not(feature = "standard-abi"))]
macro_rules! export_pointer_variables {
    ($($name:literal = $value:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = $name)]
            static VARIABLE: std::sync::atomic::AtomicPtr<c_int> = std::sync::atomic::AtomicPtr::new($value);
        };
    )*};
}
