//! References to objects whose handle stays valid, after the application frees it, until the last reference is dropped.

use std::ops::Deref;
use std::rc::Rc;

pub trait Release {
    /// Removes the object from its handle table if the application has freed its handle.
    fn release_if_freed(&self);
}

/// A counted reference to an object in a handle table. Dropping the last one calls `release_if_freed`.
pub struct ObjectRef<T: Release>(pub Rc<T>);

impl<T: Release> Clone for ObjectRef<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Release> Deref for ObjectRef<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Release> Drop for ObjectRef<T> {
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 2 {
            self.0.release_if_freed();
        }
    }
}
