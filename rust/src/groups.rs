use crate::error::{Result, check_len};
use crate::types::rows_of;
use crate::{Bits, Integer, sys};

/// Says which rows belong to which group.
#[derive(Debug)]
pub struct Groups<'a> {
    raw: sys::tamis_groups,
    id_count: Option<usize>,
    index_validity: Option<Bits<'a>>,
    list_validity: Option<Bits<'a>>,
    filter: Option<Bits<'a>>,
    _spans: Vec<sys::tamis_span>,
}

// SAFETY: its pointers stand for shared slices of integers.
unsafe impl Send for Groups<'_> {}
// SAFETY: as above.
unsafe impl Sync for Groups<'_> {}

impl<'a> Groups<'a> {
    /// Row `i` belongs to group `ids[i]`.
    pub fn by_ids<I: Integer>(ids: &'a [I]) -> Self {
        // SAFETY: it only stores its arguments.
        let raw = unsafe { sys::tamis_by_ids(I::TYPE, ids.as_ptr().cast()) };
        Self { id_count: Some(ids.len()), ..Self::new(raw) }
    }

    /// Group `g` has the rows `rows[offsets[g]..offsets[g + 1]]`, as in an Arrow list.
    pub fn by_lists<R: Integer, O: Integer>(rows: &'a [R], offsets: &'a [O]) -> Self {
        // SAFETY: it only stores its arguments.
        Self::new(unsafe {
            sys::tamis_by_lists(
                R::TYPE,
                rows.as_ptr().cast(),
                rows.len() as _,
                O::TYPE,
                offsets.as_ptr().cast(),
                rows_of(offsets) as _,
            )
        })
    }

    /// Group `g` has the rows `lists[g]`, as in a `Vec<Vec<u64>>`. No row number is copied.
    pub fn by_spans<R: Integer + 'a>(lists: &'a [impl AsRef<[R]>]) -> Self {
        let span =
            |rows: &[R]| sys::tamis_span { rows: rows.as_ptr().cast(), length: rows.len() as _ };
        let spans: Vec<_> = lists.iter().map(|list| span(list.as_ref())).collect();
        // SAFETY: it only stores its arguments.
        let raw = unsafe { sys::tamis_by_spans(R::TYPE, spans.as_ptr(), spans.len() as _) };
        Self { _spans: spans, ..Self::new(raw) }
    }

    /// Group `g` has the rows `offsets[g]..offsets[g + 1]`, as in a column sorted by its key.
    pub fn by_runs<O: Integer>(offsets: &'a [O]) -> Self {
        let run_count = rows_of(offsets) as _;
        // SAFETY: it only stores its arguments.
        Self::new(unsafe { sys::tamis_by_runs(O::TYPE, offsets.as_ptr().cast(), run_count) })
    }

    /// One run of all the rows.
    pub fn ungrouped() -> Self {
        Self::new(sys::tamis_ungrouped())
    }

    /// Skips the ids, or the row numbers of [`Groups::by_lists`], whose bit is clear.
    pub fn with_index_validity(self, validity: Option<Bits<'a>>) -> Self {
        Self { index_validity: validity, ..self }
    }

    /// Skips the lists, spans or runs whose bit is clear.
    pub fn with_list_validity(self, validity: Option<Bits<'a>>) -> Self {
        Self { list_validity: validity, ..self }
    }

    /// Skips the rows of the column whose bit is clear.
    pub fn with_filter(self, filter: Option<Bits<'a>>) -> Self {
        Self { filter, ..self }
    }

    /// Adds list, span or run `g` to group `first_group + g`.
    pub fn with_first_group(mut self, first_group: usize) -> Self {
        self.raw.first_group = first_group as _;
        self
    }

    #[inline]
    fn new(raw: sys::tamis_groups) -> Self {
        Self {
            raw,
            id_count: None,
            index_validity: None,
            list_validity: None,
            filter: None,
            _spans: Vec::new(),
        }
    }

    /// Checks every length against the others, and against a column of `len` rows.
    pub(crate) fn covering(&self, len: usize) -> Result<sys::tamis_groups> {
        let mut raw = self.raw;
        check_len("the array of ids", self.id_count.unwrap_or(len), len)?;
        let (indices, lists) = (self.id_count.unwrap_or(raw.index_count as _), raw.list_count as _);
        raw.indices.validity = Bits::covering("the index validity", self.index_validity, indices)?;
        raw.offsets.validity = Bits::covering("the list validity", self.list_validity, lists)?;
        raw.filter = Bits::covering("the filter", self.filter, len)?;
        Ok(raw)
    }
}
