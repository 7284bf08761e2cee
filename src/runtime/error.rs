//! An MPI error class with a message that describes the cause.

use std::ffi::c_int;
use std::fmt;

/// Pointer-sized, so that `Result<()>` is returned in a register.
#[derive(Clone, Debug)]
pub struct Error(Box<(c_int, String)>);

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Error {
    /// `class` is an error class, or the code that a user's callback returned.
    #[cold]
    #[inline(never)]
    pub fn new(class: c_int, message: fmt::Arguments) -> Self {
        Self(Box::new((class, message.to_string())))
    }

    pub fn class(&self) -> c_int {
        self.0.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}

/// `error!(MPI_ERR_TAG, "tag is {tag}, but must not be negative")`
macro_rules! error {
    ($class:ident, $($message:tt)+) => {
        $crate::runtime::Error::new($crate::abi::$class, format_args!($($message)+))
    };
}

/// Returns the error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err(error!($($error)+));
        }
    };
}

/// Aborts the job after a failure that cannot be passed to an error handler.
macro_rules! fatal {
    ($($message:tt)+) => {
        $crate::runtime::process::abort_with_message(format_args!($($message)+))
    };
}
