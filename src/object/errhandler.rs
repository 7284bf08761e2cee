//! Error handlers, and the slot in which an object stores its handler (MPI 5.0, §9.3).

use super::object_ref::{ObjectRef, Release};
use super::{Table, invalid_handle_error};
use crate::abi::{Handle, MPI_ERRORS_ABORT, MPI_ERRORS_ARE_FATAL, MPI_ERRORS_RETURN, MPI_Errhandler};
use crate::runtime::{Result, lock};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::rc::Rc;

pub type ErrorCallback<H> = unsafe extern "C" fn(*mut H, *mut c_int, ...);

#[derive(Clone, Default)]
pub enum Errhandler {
    #[default]
    Fatal,
    Abort,
    Return,
    User(ObjectRef<UserHandler>),
}

pub struct UserHandler {
    handle: MPI_Errhandler,
    /// The number of handles that the application must free: one from creation, and one from each query.
    handle_count: Cell<usize>,
    /// An `ErrorCallback<H>`, where `kind_name` is `H::KIND_NAME`.
    callback: Box<dyn Any>,
    kind_name: &'static str,
    /// Whether the callback takes a Fortran handle.
    is_fortran: Cell<bool>,
}

static HANDLERS: Table<MPI_Errhandler, UserHandler> = Table::new();

impl Release for UserHandler {
    fn release_if_freed(&self) {
        if self.handle_count.get() == 0 {
            let _ = HANDLERS.remove(self.handle);
        }
    }
}

impl Errhandler {
    pub fn create<H: Handle + 'static>(callback: Option<ErrorCallback<H>>) -> Result<MPI_Errhandler> {
        let callback = Box::new(callback.ok_or_else(|| error!(MPI_ERR_ARG, "the handler's function is NULL"))?);
        HANDLERS.insert_with(|handle| {
            let (handle_count, is_fortran) = (Cell::new(1), Cell::new(false));
            Rc::new(UserHandler { handle, handle_count, callback, kind_name: H::KIND_NAME, is_fortran })
        })
    }

    /// Declares that the function of a new handler is a Fortran subroutine.
    pub fn set_fortran(handle: MPI_Errhandler) {
        HANDLERS.peek(handle, |handler| handler.is_fortran.set(true));
    }

    /// Returns the handler of `handle`, which must be valid for objects of kind `H`.
    pub fn from_handle<H: Handle + 'static>(handle: MPI_Errhandler) -> Result<Self> {
        let handler = Self::from_untyped_handle(handle)?;
        if let Self::User(user) = &handler {
            ensure!(
                user.callback.is::<ErrorCallback<H>>(),
                MPI_ERR_ARG,
                "errhandler was created for a {}, but this is a {}",
                user.kind_name,
                H::KIND_NAME
            );
        }
        Ok(handler)
    }

    /// Like `from_handle`, but maps `MPI_ERRHANDLER_NULL` to the default handler.
    pub fn from_handle_or_default<H: Handle + 'static>(handle: MPI_Errhandler) -> Result<Self> {
        if handle == MPI_Errhandler::NULL { Ok(Self::default()) } else { Self::from_handle::<H>(handle) }
    }

    fn from_untyped_handle(handle: MPI_Errhandler) -> Result<Self> {
        Ok(match_handle!(handle, {
            MPI_ERRORS_ARE_FATAL => Self::Fatal,
            MPI_ERRORS_ABORT => Self::Abort,
            MPI_ERRORS_RETURN => Self::Return,
            _ => Self::User(ObjectRef(HANDLERS.get(handle)?)),
        }))
    }

    /// Returns a handle that the application must free.
    pub fn into_handle(self) -> MPI_Errhandler {
        match self {
            Self::Fatal => MPI_ERRORS_ARE_FATAL,
            Self::Abort => MPI_ERRORS_ABORT,
            Self::Return => MPI_ERRORS_RETURN,
            Self::User(user) => {
                user.handle_count.update(|handle_count| handle_count + 1);
                user.handle
            }
        }
    }

    pub fn free(handle: MPI_Errhandler) -> Result {
        if let Self::User(user) = Self::from_untyped_handle(handle)? {
            user.handle_count.set(user.handle_count.get().checked_sub(1).ok_or_else(|| invalid_handle_error(handle))?);
        }
        Ok(())
    }
}

impl UserHandler {
    /// Runs the user function, which may call MPI, and returns `code`, which the function may modify.
    pub fn call<H: Handle + 'static>(&self, object: H, mut code: c_int) -> c_int {
        let mut object = if self.is_fortran.get() { object.to_fortran_argument() } else { object };
        let &callback =
            self.callback.downcast_ref::<ErrorCallback<H>>().expect("`from_handle` checked the object kind");
        // SAFETY: the application registered this function for objects of kind `H`.
        lock::unlocked(|| unsafe { callback(&mut object, &mut code) });
        code
    }
}

/// The handler of one communicator, window, file or session. The default is `MPI_ERRORS_ARE_FATAL`.
#[derive(Clone, Default)]
pub struct ErrhandlerSlot {
    handler: RefCell<Errhandler>,
    is_set_by_user: Cell<bool>,
}

impl ErrhandlerSlot {
    pub const fn new(handler: Errhandler) -> Self {
        Self { handler: RefCell::new(handler), is_set_by_user: Cell::new(false) }
    }

    pub fn get(&self) -> Errhandler {
        self.handler.borrow().clone()
    }

    pub fn set(&self, handler: Errhandler) {
        self.handler.replace(handler);
        self.is_set_by_user.set(true);
    }

    /// Whether `set` has been called.
    pub fn is_set_by_user(&self) -> bool {
        self.is_set_by_user.get()
    }
}
