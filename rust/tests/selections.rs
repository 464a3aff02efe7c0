//! The functions on slices that take a `Selection` or `Indices`, and their length checks. The
//! comparisons with arrow-rs cover their results on larger inputs.

use std::fmt::Debug;

use tamis::*;

#[track_caller]
fn assert_error<T: Debug>(result: Result<T>, kind: ErrorKind, text: &str) {
    let error = result.unwrap_err();
    assert!(error.kind == kind && error.message.contains(text), "{error:?}");
}

/// Rows 0, 2 and 3 of 4.
fn make_selection() -> Selection<'static> {
    Selection::new(Bits::new(&[0b1101], 0, 4).unwrap())
}

fn make_child(length: usize, scratch: &mut Vec<u8>) -> Child<'_> {
    Child { length, first_offset: 0, scratch }
}

fn list_rows(mut selection: Selection) -> Vec<usize> {
    let mut rows = vec![0; selection.count()];
    assert_eq!(selection.pop_rows(&mut rows), rows.len());
    rows
}

#[test]
fn selection_splits_and_lists_its_rows() {
    let mut selection = make_selection();
    assert_eq!((selection.count(), selection.row_count(), selection.as_range()), (3, 4, None));
    assert_eq!(list_rows(selection.split(1)), [0]);
    let mut ranges = [RowRange::default(); 2];
    assert_eq!(selection.pop_ranges(&mut ranges), 1);
    assert_eq!((ranges[0], selection.count()), (RowRange { begin: 2, end: 4 }, 0));
    assert_eq!(Selection::new(Bits::all_set(5)).as_range(), Some(0..5));

    let ranges = [RowRange { begin: 2, end: 4 }, RowRange { begin: 1, end: 3 }];
    assert_eq!(list_rows(Selection::from_ranges(&ranges, 4).unwrap()), [2, 3, 1, 2]);
    assert_eq!(Selection::from_ranges(&ranges, 3).unwrap_err().kind, ErrorKind::OutOfRange);
}

#[test]
fn select_appends() -> Result<()> {
    let (selection, mut values, mut validity) = (make_selection(), vec![9], [0b1]);
    let out = BitsMut::new(&mut validity, 1)?;
    let null_count =
        select_column(&selection, &[1, 2, 3, 4], Bits::new(&[0b1011], 0, 4)?, &mut values, out)?;
    assert_eq!((values, validity, null_count), (vec![9, 1, 3, 4], [0b1011], 1));

    let (mut offsets, mut data) = (vec![0, 1], b"x".to_vec());
    select_strings(&selection, &[0, 1, 2, 2, 4], b"abcd", &mut offsets, &mut data)?;
    assert_eq!((offsets, data), (vec![0, 1, 2, 2, 4], b"xacd".to_vec()));
    Ok(())
}

#[test]
fn repeated_ranges_may_have_more_runs_than_their_input() -> Result<()> {
    let (ranges, mut ends, scratch) =
        ([RowRange { begin: 1, end: 3 }; 3], Vec::new(), &mut Vec::new());
    let values =
        select_run_ends(&Selection::from_ranges(&ranges, 4)?, &[2, 4], 0, 10, scratch, &mut ends)?;
    assert_eq!((list_rows(values), ends), (vec![0, 1, 0, 1, 0, 1], vec![11, 12, 13, 14, 15, 16]));
    Ok(())
}

#[test]
fn select_rejects_short_inputs_and_outputs() {
    use ErrorKind::*;
    let (selection, scratch) = (&make_selection(), &mut Vec::new());
    let (out, other_out, bytes) = (&mut Vec::<i32>::new(), &mut Vec::new(), &mut [0]);
    let (three, four) = (Bits::all_set(3), Bits::all_set(4));
    assert_error(select_values(selection, &[0; 3], out), Invalid, "values has 3 rows");
    assert_error(select_fixed_size(selection, &[0; 7], 2, out), Invalid, "values has 3 rows");
    assert_error(select_bits(selection, three, BitsMut::new(bytes, 0).unwrap()), Invalid, "values");
    assert_error(select_bits(selection, four, BitsMut::new(bytes, 6).unwrap()), TooSmall, "2");
    for (values, validity, offset, kind) in
        [(3, four, 0, Invalid), (4, three, 0, Invalid), (4, four, 6, TooSmall)]
    {
        let out_validity = BitsMut::new(bytes, offset).unwrap();
        assert_error(
            select_column(selection, &vec![0; values], validity, out, out_validity),
            kind,
            "3",
        );
    }
    assert_error(select_strings(selection, &[0; 4], b"", out, scratch), Invalid, "offsets has 3");
    assert_error(select_strings(selection, &[0, 0, 0, 0, 1], b"", out, scratch), Invalid, "1");
    assert_error(
        select_lists(selection, &[0; 4], make_child(0, scratch), out),
        Invalid,
        "offsets has 3",
    );
    assert_error(
        select_lists(selection, &[0, 0, 0, 0, 1], make_child(0, scratch), out),
        Invalid,
        "1",
    );
    for (offsets, sizes) in [(&[0; 3][..], &[0; 4][..]), (&[0; 4], &[0; 3])] {
        let result =
            select_list_views(selection, offsets, sizes, make_child(0, scratch), out, other_out);
        assert_error(result, Invalid, "has 3 rows");
    }
    assert_error(
        select_union_child(&[0; 2], &mut [0], 0, make_child(1, scratch)),
        Invalid,
        "offsets",
    );
    assert_error(select_run_ends(selection, &[3], 0, 0, scratch, out), Invalid, "3");
    assert!(out.is_empty());
}

#[test]
fn views_are_checked_and_compacted() -> Result<()> {
    let make_view =
        |buffer: u128, offset: u128| 13 | 0x6161_6161 << 32 | buffer << 64 | offset << 96;
    let (data, mut views) = ([b'a'; 20], [make_view(0, 7), 0, make_view(0, 1)]);
    let buffers = ViewBuffers::from_iter([&data[..]]);
    assert_eq!(views_get_byte_count(&views, Some(Bits::new(&[0b011], 0, 3)?))?, 13);
    views_check(&views, None, &buffers)?;
    assert_eq!(views_check(&[0, make_view(0, 8)], None, &buffers).unwrap_err().index, 1);
    assert_error(
        views_check(&views, Some(Bits::all_set(2)), &buffers),
        ErrorKind::Invalid,
        "validity",
    );

    let mut block = Vec::with_capacity(20);
    assert_eq!(views_compact(&mut views, None, &buffers, &mut block, 5)?, 2);
    views_rebase(&mut views, 1);
    assert_eq!((views, block.len()), ([make_view(6, 0), 0, make_view(1, 1)], 13));
    Ok(())
}

#[test]
fn take_reads_chunks_and_ignores_the_values_of_null_indices() -> Result<()> {
    let (scratch, validity) = (&mut Vec::new(), Bits::new(&[0b101], 0, 3)?);
    let indices = Indices::new_chunked(&[2, -7, 0], Some(validity), &[2, 0, 1], scratch)?;
    assert_eq!((indices.len(), indices.null_count()), (3, 1));
    let (chunks, mut values) = ([&[10, 20][..], &[], &[30]], vec![9]);
    take_values(chunks, &indices, &mut values)?;
    take_values(chunks, &indices.fill_nulls(&mut Vec::new())?, &mut values)?;
    values.remove(2); // The row of the null index.
    assert_eq!(values, [9, 30, 10, 30, 10, 10]);
    Ok(())
}

#[test]
fn take_rejects_wrong_lengths() -> Result<()> {
    use ErrorKind::*;
    let error = Indices::new(&[0, 1, 2], None, 2).unwrap_err();
    assert_eq!((error.kind, error.index), (OutOfRange, 2));
    assert_error(Indices::new(&[0], Some(Bits::all_set(0)), 2), Invalid, "validity");

    let (indices, scratch, out) =
        (&Indices::new(&[1, 0], None, 2)?, &mut Vec::new(), &mut Vec::new());
    assert_error(take_values([&[0][..]], indices, out), Invalid, "length (1)");
    assert_error(take_values([&[0, 0][..]; 2], indices, out), Invalid, "chunks has length 2");
    assert_error(take_values([], indices, out), Invalid, "chunks has length 0");
    assert_error(
        take_bits([Bits::all_set(2)], indices, BitsMut::new(&mut [0], 7)?),
        TooSmall,
        "1 bits",
    );
    assert_error(take_strings([(&[0, 0, 1][..], &b""[..])], indices, None), Invalid, "0 to 1");
    assert_error(
        take_strings([(&[0; 3][..], &b""[..])], indices, Some(Bits::all_set(1))),
        Invalid,
        "validity",
    );

    let child = ChildChunks { lengths: &[], scratch };
    assert_error(take_lists([&[0; 3][..]], child, indices, None, out), Invalid, "child.lengths");
    for (type_ids, offsets) in [(&[0][..], &mut [0, 0][..]), (&[0, 0], &mut [0])] {
        let child = ChildChunks { lengths: &[1], scratch };
        assert_error(
            take_union_child([&[0, 0][..]], child, indices, type_ids, 0, offsets),
            Invalid,
            "length 1",
        );
    }
    let child = ChildChunks { lengths: &[2], scratch };
    assert_error(take_run_ends([&[2][..]], &[0], child, indices, out), Invalid, "run_ends");
    Ok(())
}

#[test]
fn scratch_size_does_not_wrap() -> Result<()> {
    let (lengths, scratch) = (&[1 << 61], &mut Vec::new());
    let items = take_fixed_size_lists(
        1 << 61,
        ChildChunks { lengths, scratch },
        &Indices::new(&[0], None, 1)?,
    )?;
    let result =
        take_fixed_size_lists(1, ChildChunks { lengths, scratch: &mut Vec::new() }, &items)
            .map(drop);
    assert_error(result, ErrorKind::NoMemory, "");
    Ok(())
}
