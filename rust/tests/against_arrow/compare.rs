//! Comparisons against arrow-rs's row comparator, and logic against the truth tables.

use std::cmp::Ordering;
use std::iter::zip;

use arrow_array::*;
use arrow_cmp::make_comparator;
use arrow_schema::{DataType, Field, IntervalUnit, SortOptions};
use arrow_select::take::take;
use fastrand::Rng;
use tamis::{Bits, BitsMut, Comparison, ErrorKind, Mask, arrow};

use crate::inputs::*;

type Kernel = fn(&dyn Datum, &dyn Datum) -> tamis::Result<BooleanArray>;

type OrderingTest = fn(Ordering) -> bool;

const KERNELS: [(Kernel, OrderingTest); 6] = [
    (arrow::eq, Ordering::is_eq),
    (arrow::neq, Ordering::is_ne),
    (arrow::lt, Ordering::is_lt),
    (arrow::lt_eq, Ordering::is_le),
    (arrow::gt, Ordering::is_gt),
    (arrow::gt_eq, Ordering::is_ge),
];

/// Row `i` of `left` is compared with row `get_right_row(i)` of `right`.
fn compare_rows(
    left: &dyn Array,
    right: &dyn Array,
    get_right_row: impl Fn(usize) -> usize,
    accept: fn(Ordering) -> bool,
) -> BooleanArray {
    let comparator = make_comparator(left, right, SortOptions::default()).unwrap();
    let nulls = [left.logical_nulls(), right.logical_nulls()];
    let is_valid = |side: usize, row| nulls[side].as_ref().is_none_or(|nulls| nulls.is_valid(row));
    let compare_row = |(i, j)| (is_valid(0, i) && is_valid(1, j)).then(|| accept(comparator(i, j)));
    (0..left.len()).map(|i| (i, get_right_row(i))).map(compare_row).collect()
}

fn list_compared_types() -> Vec<DataType> {
    let encode_type = |values: DataType| {
        let run_ends = Field::new("run_ends", DataType::Int32, false);
        [
            DataType::Dictionary(DataType::Int16.into(), values.clone().into()),
            DataType::RunEndEncoded(
                run_ends.into(),
                Field::new("values", values.clone(), true).into(),
            ),
            values,
        ]
    };
    let has_order = |values: &DataType| *values != DataType::Interval(IntervalUnit::MonthDayNano);
    list_flat_types().into_iter().filter(has_order).flat_map(encode_type).collect()
}

#[test]
fn six_comparisons_of_every_type() {
    let mut rng = Rng::with_seed(1);
    for data_type in list_compared_types() {
        for (kernel, accept) in KERNELS {
            let length = 1 + generate_length(&mut rng);
            let left = generate_array(&mut rng, &data_type, length);
            let rows = UInt32Array::from_iter_values((0..length).map(|_| rng.u32(..length as u32)));
            let right = match data_type {
                DataType::RunEndEncoded(..) => generate_array(&mut rng, &data_type, length),
                _ => take(&left, &rows, None).unwrap(),
            };
            let expected = compare_rows(&left, &right, |row| row, accept);
            assert_eq!(kernel(&left, &right).unwrap(), expected, "{data_type}");
            let expected = compare_rows(&left, &right, |_| 0, accept);
            let scalar = Scalar::new(right.slice(0, 1));
            assert_eq!(kernel(&left, &scalar).unwrap(), expected, "{data_type}");
        }
    }
}

#[test]
fn a_mask_makes_its_dropped_rows_false() {
    let mut rng = Rng::with_seed(2);
    for data_type in list_compared_types() {
        let length = 2 + generate_length(&mut rng);
        let values = generate_array(&mut rng, &data_type, length);
        let mask = generate_mask(&mut rng, length);
        let list = values.slice(0, 2);
        let options = tamis::CompareOptions::default();
        let scalar = Scalar::new(values.slice(0, 1));
        for (comparison, right) in
            [(Comparison::NotIn, &list as &dyn Datum), (Comparison::LessEqual, &scalar)]
        {
            let operands = [&values, right];
            let all_rows = arrow::compare(comparison, &operands, options, None).unwrap();
            let expected: BooleanArray = zip(&all_rows, &mask)
                .map(|(result, selected)| if selected == Some(true) { result } else { Some(false) })
                .collect();
            let actual = arrow::compare(comparison, &operands, options, Some(&mask)).unwrap();
            assert_eq!(actual, expected, "{data_type}");
        }
    }
}

#[test]
fn invalid_operands_are_rejected() {
    let (one, two) = (Int32Array::from(vec![1]), Int32Array::from(vec![1, 2]));
    assert_eq!(arrow::lt(&one, &two).unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!(arrow::lt(&one, &Date32Array::from(vec![1])).unwrap_err().kind, ErrorKind::Invalid);
    let error = arrow::compare(Comparison::Between, &[&one, &one], Default::default(), None);
    assert_eq!(error.unwrap_err().kind, ErrorKind::Invalid);
    let intervals = IntervalDayTimeArray::new_null(1);
    assert_eq!(arrow::lt(&intervals, &intervals).unwrap_err().kind, ErrorKind::Unsupported);
    assert_eq!(arrow::eq(&intervals, &intervals).unwrap(), BooleanArray::new_null(1));
}

#[test]
fn truth_tables() {
    let parse = |text: &str| -> BooleanArray {
        text.chars().map(|truth| (truth != 'N').then_some(truth == 'T')).collect()
    };
    let (a, b) = (parse("TTTFFFNNN"), parse("TFNTFNTFN"));
    assert_eq!(arrow::and_kleene(&a, &b).unwrap(), parse("TFNFFFNFN"));
    assert_eq!(arrow::or_kleene(&a, &b).unwrap(), parse("TTTTFNTNN"));
    assert_eq!(arrow::and_not_kleene(&a, &b).unwrap(), parse("FTNFFFFNN"));
    assert_eq!(arrow::not(&a).unwrap(), parse("FFFTTTNNN"));

    let (mut bits, mut validity) = ([0; 2], [0; 2]);
    let (out, out_validity) = (BitsMut::new(&mut bits, 0), BitsMut::new(&mut validity, 0));
    let count = tamis::mask_and(Mask::from(&a), Mask::from(&b), out.unwrap(), out_validity.ok());
    assert_eq!((count, bits, validity), (Ok(1), [1, 0], [0b1011_1011, 0]));
    let (x, y) = (Bits::new(&[0b0011], 0, 4).unwrap(), Bits::new(&[0b0101], 0, 4).unwrap());
    assert_eq!(tamis::or(x, y, BitsMut::new(&mut bits, 0).unwrap()), Ok(3));
    assert_eq!(tamis::and_not(x, y, BitsMut::new(&mut bits, 4).unwrap()), Ok(1));
    assert_eq!(tamis::not(x, BitsMut::new(&mut bits, 8).unwrap()), Ok(2));
    assert_eq!(bits, [0b0010_0111, 0b1100]);
}
