use std::ffi::CString;

use crate::error::{Error, ErrorKind, Result, call};
use crate::sys;

/// Hides CPU features, such as `"avx512,pext"`, from every later call in the process.
pub fn disable(words: &str) -> Result<()> {
    let words = CString::new(words).map_err(|error| Error::new(ErrorKind::Invalid, error))?;
    // SAFETY: the string ends with a NUL.
    call(|error| unsafe { sys::tamis_disable(words.as_ptr(), error) })
}

/// The variant that each kernel uses, as a line such as `count=avx2 compress_bits=avx2_pext`.
pub fn describe() -> String {
    let mut line = Vec::<u8>::new();
    loop {
        // SAFETY: it writes no more than the size that it is given.
        let len = unsafe { sys::tamis_describe(line.as_mut_ptr().cast(), line.len()) };
        if len < line.len() {
            return String::from_utf8_lossy(&line[..len]).into_owned();
        }
        line.resize(len + 1, 0);
    }
}
