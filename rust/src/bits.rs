use std::ptr;

use crate::error::{Error, ErrorKind, Result, check_len};
use crate::sys::{tamis_bits, tamis_mask, tamis_mutable_bits};

/// A range of a bitmap, lowest bit first.
#[derive(Clone, Copy, Debug)]
pub struct Bits<'a> {
    bytes: Option<&'a [u8]>,
    offset: usize,
    len: usize,
}

impl<'a> Bits<'a> {
    /// The `len` bits that start `offset` bits into `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8], offset: usize, len: usize) -> Result<Self> {
        check_range(bytes, offset, len)?;
        Ok(Self { bytes: Some(bytes), offset, len })
    }

    /// `len` set bits, in no memory.
    #[inline]
    pub const fn all_set(len: usize) -> Self {
        Self { bytes: None, offset: 0, len }
    }

    /// The number of bits, set or clear.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub(crate) fn raw(&self) -> tamis_bits {
        tamis_bits {
            data: self.bytes.map_or(ptr::null(), <[u8]>::as_ptr),
            offset: self.offset as _,
        }
    }

    /// Checks that the argument called `name` is absent, or has a bit for each of `len` rows.
    #[inline]
    pub(crate) fn covering(name: &str, bits: Option<Self>, len: usize) -> Result<tamis_bits> {
        let bits = bits.unwrap_or(Self::all_set(len));
        check_len(name, bits.len, len)?;
        Ok(bits.raw())
    }
}

/// Room for bits. Those outside the range that a call writes keep their values.
#[derive(Debug)]
pub struct BitsMut<'a> {
    bytes: &'a mut [u8],
    offset: usize,
}

impl<'a> BitsMut<'a> {
    /// All of `bytes` after its first `offset` bits.
    #[inline]
    pub fn new(bytes: &'a mut [u8], offset: usize) -> Result<Self> {
        check_range(bytes, offset, 0)?;
        Ok(Self { bytes, offset })
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.bytes.len() * 8 - self.offset
    }

    #[inline]
    pub(crate) fn raw(&mut self) -> tamis_mutable_bits {
        tamis_mutable_bits { data: self.bytes.as_mut_ptr(), offset: self.offset as _ }
    }

    /// For the functions that take no capacity, as they always write `len` bits.
    #[inline]
    pub(crate) fn holding(&mut self, len: usize) -> Result<tamis_mutable_bits> {
        let room = self.capacity();
        if room < len {
            let message = format!("the output has room for {room} bits, not {len}");
            return Err(Error::new(ErrorKind::TooSmall, message));
        }
        Ok(self.raw())
    }
}

/// The rows to keep. Any [`Bits`] converts to one.
#[derive(Clone, Copy, Debug)]
pub struct Mask<'a> {
    bits: Bits<'a>,
    validity: Bits<'a>,
    count: Option<usize>,
}

impl<'a> Mask<'a> {
    /// Keeps the rows that are set in both, so a null drops its row.
    #[inline]
    pub fn new(bits: Bits<'a>, validity: Option<Bits<'a>>) -> Result<Self> {
        let validity = validity.unwrap_or(Bits::all_set(bits.len));
        check_len("the mask's validity", validity.len, bits.len)?;
        Ok(Self { bits, validity, count: None })
    }

    /// The number of rows that it keeps.
    #[inline]
    pub fn count(&self) -> usize {
        let count = || crate::count_and(self.bits, self.validity).expect("both have one length");
        self.count.unwrap_or_else(count)
    }

    /// Counts now and remembers, for a mask that filters several columns.
    #[inline]
    pub fn counted(self) -> Self {
        Self { count: Some(self.count()), ..self }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.bits.len
    }

    /// Checks that it has a bit for each of `len` rows.
    #[inline]
    pub(crate) fn covering(&self, len: usize) -> Result<tamis_mask> {
        check_len("the mask", self.len(), len)?;
        Ok(tamis_mask { bits: self.bits.raw(), validity: self.validity.raw() })
    }
}

impl<'a> From<Bits<'a>> for Mask<'a> {
    #[inline]
    fn from(bits: Bits<'a>) -> Self {
        Self { bits, validity: Bits::all_set(bits.len), count: None }
    }
}

#[inline]
fn check_range(bytes: &[u8], offset: usize, len: usize) -> Result<()> {
    let size = bytes.len();
    if offset.checked_add(len).is_some_and(|end| end.div_ceil(8) <= size) {
        return Ok(());
    }
    let message = format!("{len} bits at offset {offset} do not fit in {size} bytes");
    Err(Error::new(ErrorKind::Invalid, message))
}
