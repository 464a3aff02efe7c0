use std::collections::TryReserveError;
use std::ffi::CStr;
use std::fmt;
use std::mem::MaybeUninit;

use crate::sys::{self, tamis_error, tamis_status};

/// The result of a call.
pub type Result<T> = std::result::Result<T, Error>;

/// The statuses of `tamis.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The arguments contradict the contract or each other.
    Invalid,
    /// A well-formed request that tamis does not serve.
    Unsupported,
    /// A total, a row number or an offset does not fit its type.
    Overflow,
    /// A group id or row number points outside the groups or the column.
    OutOfRange,
    /// An allocation failed.
    NoMemory,
    /// An output is too small, or an input runs out.
    TooSmall,
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The class of the fault.
    pub kind: ErrorKind,
    /// The row, segment, list or group at fault, where a function names one; or 0.
    pub index: usize,
    /// The cause, in words.
    pub message: String,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, index: 0, message: message.to_string() }
    }

    /// # Safety
    /// A call that returned `status` has filled `error`.
    #[cold]
    unsafe fn from_raw(status: tamis_status, error: *const tamis_error) -> Self {
        let kind = match status {
            sys::TAMIS_UNSUPPORTED => ErrorKind::Unsupported,
            sys::TAMIS_OVERFLOW => ErrorKind::Overflow,
            sys::TAMIS_OUT_OF_RANGE => ErrorKind::OutOfRange,
            sys::TAMIS_NO_MEMORY => ErrorKind::NoMemory,
            sys::TAMIS_TOO_SMALL => ErrorKind::TooSmall,
            _ => ErrorKind::Invalid,
        };
        // SAFETY: the index is written, and the message as far as its NUL.
        let (index, message) =
            unsafe { ((*error).index, CStr::from_ptr((&raw const (*error).message).cast())) };
        Self { kind, index: index as usize, message: message.to_string_lossy().into_owned() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<TryReserveError> for Error {
    fn from(error: TryReserveError) -> Self {
        Self::new(ErrorKind::NoMemory, error)
    }
}

/// Turns a status into a result. `function` passes its argument to a function of `tamis.h`.
#[inline]
pub(crate) fn call(function: impl FnOnce(*mut tamis_error) -> tamis_status) -> Result<()> {
    let mut error = MaybeUninit::uninit();
    match function(error.as_mut_ptr()) {
        sys::TAMIS_OK => Ok(()),
        // SAFETY: every function of tamis.h fills its error when it fails.
        status => Err(unsafe { Error::from_raw(status, error.as_ptr()) }),
    }
}

/// Checks that the argument called `name` has as many rows as the others.
#[inline]
pub(crate) fn check_len(name: &str, len: usize, expected: usize) -> Result<()> {
    if len == expected {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Invalid, format_args!("{name} has length {len}, not {expected}")))
}
