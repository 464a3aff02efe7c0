//! Each function on slices, and each length that it must check to be safe.

use tamis::ErrorKind::*;
use tamis::*;

const VALUES: [i16; 4] = [-10, 20, 30, 40];
const PLAIN: SumOptions = SumOptions { wrap: false, exact: false, counts: false, widen: false };

/// The first `len` of 1, 0, 1, 1, 0, which start in one byte and end in the next.
fn keep(len: usize) -> Bits<'static> {
    Bits::new(&[0b0111_1111, 0b1111_1011], 6, len).unwrap()
}

/// The first `len` of 1, 1, 0, 1, 0.
fn valid(len: usize) -> Bits<'static> {
    Bits::new(&[0b1011], 0, len).unwrap()
}

fn out(bytes: &mut [u8], offset: usize) -> BitsMut<'_> {
    BitsMut::new(bytes, offset).unwrap()
}

#[track_caller]
fn kind<T: std::fmt::Debug>(result: Result<T>) -> ErrorKind {
    result.unwrap_err().kind
}

#[test]
fn bitmaps_lie_within_their_bytes() {
    assert!(Bits::new(&[0], 8, 0).unwrap().is_empty());
    assert_eq!(kind(Bits::new(&[0], 1, 8)), Invalid);
    assert_eq!(kind(Bits::new(&[0], 2, usize::MAX)), Invalid);
    assert_eq!(kind(BitsMut::new(&mut [0], 9)), Invalid);
    assert_eq!(kind(Mask::new(keep(4), Some(valid(3)))), Invalid);
}

#[test]
fn counts() {
    assert_eq!((count(keep(5)), count(Bits::all_set(9))), (3, 9));
    assert_eq!(
        (any(keep(5)), all(keep(5)), any(keep(0)), all(keep(1))),
        (true, false, false, true)
    );
    assert_eq!(count_and(keep(4), valid(4)), Ok(2));
    assert_eq!(kind(count_and(keep(4), valid(3))), Invalid);

    let mut byte = [0xFF];
    assert_eq!(and(keep(4), valid(4), out(&mut byte, 2)), Ok(2));
    assert_eq!(byte, [0b1110_0111]);
    assert_eq!(kind(and(keep(4), valid(4), out(&mut byte, 5))), TooSmall);
    assert_eq!(kind(and(keep(4), valid(3), out(&mut byte, 0))), Invalid);

    assert_eq!(count_segments(keep(5), &[0, 2, 5]), Ok(vec![1, 2]));
    assert_eq!(filter_offsets(keep(5), &[1u64, 3, 5]), Ok(vec![0, 1, 2]));
    assert_eq!(filter_offsets::<i32>(keep(0), &[]), Ok(vec![0]));
    assert_eq!(count_segments(keep(5), &[0, 2, 6]).unwrap_err().index, 1);
}

#[test]
fn compresses_and_expands_bits() {
    assert_eq!((compress_word(0xABCD, 0xF0F0), expand_word(0xAC, 0xF0F0)), (0xAC, 0xA0C0));
    let mut byte = [0];
    assert_eq!(compress_bits(valid(4), keep(4), out(&mut byte, 5)), Ok(3));
    assert_eq!(byte, [0b101 << 5]);
    assert_eq!(kind(compress_bits(valid(4), keep(4), out(&mut [0], 6))), TooSmall);
    assert_eq!(kind(compress_bits(valid(4), keep(3), out(&mut [0], 0))), Invalid);

    assert_eq!(expand_bits(valid(3), keep(4), out(&mut byte, 0)), Ok(3));
    assert_eq!(byte, [0b1010_0101]);
    assert_eq!(kind(expand_bits(valid(2), keep(4), out(&mut byte, 0))), TooSmall);
    assert_eq!(kind(expand_bits(valid(3), keep(4), out(&mut byte, 5))), TooSmall);
}

#[test]
fn appends_values() {
    let mut values = vec![7];
    assert_eq!(compress_values(&VALUES, keep(4), &mut values), Ok(3));
    let nullable = Mask::new(keep(4), Some(valid(4))).unwrap();
    assert_eq!(compress_values(&VALUES, nullable, &mut values), Ok(2));
    assert_eq!(expand_values(&[1, 2, 3, 4], keep(5), &mut values), Ok(3));
    assert_eq!(kind(compress_values(&VALUES, keep(5), &mut values)), Invalid);
    assert_eq!(kind(expand_values(&[1, 2], keep(5), &mut values)), TooSmall);
    assert_eq!(values, [7, -10, 30, 40, -10, 40, 1, 0, 2, 3, 0]);

    let mut words = vec!["a", "b", "c", "d"];
    retain(&mut words, keep(4)).unwrap();
    assert_eq!(kind(retain(&mut words, keep(4))), Invalid);
    assert_eq!(words, ["a", "c", "d"]);

    let mut rows = Vec::<u16>::new();
    assert_eq!(mask_to_rows(keep(5), 100, &mut rows), Ok(3));
    assert_eq!(kind(mask_to_rows(keep(5), 65_533, &mut rows)), Overflow);
    assert_eq!(rows, [100, 102, 103]);
}

#[test]
fn compresses_columns() {
    let (mut values, mut byte) = (Vec::new(), [0]);
    let mut compress = |validity, mask, offset| {
        compress_column(&VALUES, validity, mask, &mut values, out(&mut byte, offset))
    };
    assert_eq!(compress(valid(4), keep(4), 0), Ok(Kept { rows: 3, nulls: 1 }));
    assert_eq!(kind(compress(valid(4), keep(4), 6)), TooSmall);
    assert_eq!(kind(compress(valid(3), keep(4), 0)), Invalid);
    assert_eq!(kind(compress(valid(4), keep(3), 0)), Invalid);
    assert_eq!((values, byte), (vec![-10, 30, 40], [0b101]));
}

#[test]
fn compresses_strings() {
    let offsets = [0, 1, 3, 3, 6];
    assert_eq!(
        compress_strings(&offsets, b"abbccc", keep(4)),
        Ok((vec![0, 1, 1, 4], "accc".into()))
    );
    assert_eq!(compress_strings::<i64>(&[], b"", keep(0)), Ok((vec![0], vec![])));
    assert_eq!(compress_strings(&offsets, b"abbcc", keep(4)).unwrap_err().index, 3);
    assert_eq!(kind(compress_strings(&offsets, b"abbccc", keep(5))), Invalid);
}

/// All empty vectors of a type have the same address, which the kernels must not take for an overlap.
#[test]
fn empty_input_and_output_do_not_overlap() {
    let (input, mut output) = (Vec::<u8>::new(), Vec::<u8>::new());
    let no_bits = Bits::new(&input, 0, 0).unwrap();
    assert_eq!(compress_strings(&[0; 5], &input, keep(4)), Ok((vec![0; 4], vec![])));
    assert_eq!(compress_values(&input, no_bits, &mut output), Ok(0));
    assert_eq!(expand_values(&input, no_bits, &mut output), Ok(0));
    assert_eq!(compress_bits(no_bits, no_bits, out(&mut output, 0)), Ok(0));
    assert_eq!(expand_bits(no_bits, no_bits, out(&mut output, 0)), Ok(0));
}

#[test]
fn sums_by_every_form_of_groups() {
    let sum = |groups: Groups| {
        let totals = grouped_sum(&VALUES, Some(valid(4)), &groups, 2, PLAIN);
        totals.map(|totals| totals.iter().collect::<Vec<_>>()).map_err(|error| error.kind)
    };
    let ids = || Groups::by_ids(&[0usize, 1, 0, 1]);
    let lists = || Groups::by_lists(&[3u8, 3, 0], &[0, 2, 3]);
    assert_eq!(sum(ids()), Ok(vec![Some(-10), Some(60)]));
    assert_eq!(sum(ids().with_filter(Some(keep(4)))), Ok(vec![Some(-10), Some(40)]));
    assert_eq!(sum(lists()), Ok(vec![Some(80), Some(-10)]));
    assert_eq!(sum(lists().with_index_validity(Some(keep(3)))), Ok(vec![Some(40), Some(-10)]));
    assert_eq!(sum(lists().with_list_validity(Some(keep(2)))), Ok(vec![Some(80), None]));
    assert_eq!(sum(Groups::by_spans(&[vec![2u64], vec![1, 0]])), Ok(vec![None, Some(10)]));
    assert_eq!(sum(Groups::by_runs(&[0, 2, 4])), Ok(vec![Some(10), Some(40)]));
    assert_eq!(sum(Groups::ungrouped().with_first_group(1)), Ok(vec![None, Some(50)]));

    assert_eq!(sum(ids().with_first_group(1)), Err(Invalid));
    assert_eq!(sum(ids().with_list_validity(Some(keep(2)))), Err(Invalid));
    assert_eq!(sum(Groups::by_runs(&[0, 2, 4]).with_index_validity(Some(keep(4)))), Err(Invalid));
    assert_eq!(sum(Groups::by_ids(&[0, 1, 0])), Err(Invalid));
    assert_eq!(sum(Groups::by_ids(&[0, 1, 0, 2])), Err(OutOfRange));
    assert_eq!(sum(Groups::by_spans(&[[4]])), Err(OutOfRange));
    assert_eq!(sum(Groups::by_lists(&[0], &[0, 2])), Err(Invalid));
    assert_eq!(sum(ids().with_filter(Some(keep(3)))), Err(Invalid));
    assert_eq!(sum(ids().with_index_validity(Some(keep(3)))), Err(Invalid));
    assert_eq!(sum(lists().with_index_validity(Some(keep(2)))), Err(Invalid));
    assert_eq!(sum(lists().with_list_validity(Some(keep(1)))), Err(Invalid));
    assert_eq!(kind(grouped_sum(&VALUES, Some(valid(3)), &ids(), 2, PLAIN)), Invalid);
}

#[test]
fn sums_every_type() {
    fn twice<T: Number>(value: T) -> T::Total {
        grouped_sum(&[value; 2], None, &Groups::ungrouped(), 1, PLAIN).unwrap().sums[0]
    }
    assert_eq!([twice(-1i8), twice(-1i16), twice(-1i32), twice(-1i64)], [-2; 4]);
    assert_eq!([twice(1u8 << 7), twice(1u16 << 15), twice(1u32 << 31)], [1 << 8, 1 << 16, 1 << 32]);
    assert_eq!([twice(1u64 << 62), twice(1usize << 62)], [1 << 63; 2]);
    assert_eq!([twice(0.25f32), twice(0.25f64)], [0.5; 2]);
    assert_eq!(twice(-1i128 << 100), -1 << 101);
}

#[test]
fn sums_take_options() {
    let all = Groups::ungrouped();
    let sum = |options| grouped_sum(&[u64::MAX, 2], None, &all, 1, options);
    assert_eq!(kind(sum(PLAIN)), Overflow);
    let totals = sum(SumOptions { wrap: true, counts: true, ..PLAIN }).unwrap();
    assert_eq!((totals.sums, totals.counts), (vec![1], vec![2]));

    let mut wrapping = Sum::new(1, SumOptions { wrap: true, ..PLAIN }).unwrap();
    wrapping.update(&[u64::MAX, 2], None, &all).unwrap();
    assert_eq!(wrapping.finish_wide().unwrap().sums, [1]);

    let mut wide = Sum::new(1, SumOptions { widen: true, ..PLAIN }).unwrap();
    wide.update(&[u64::MAX, 2], None, &all).unwrap();
    assert_eq!(wide.finish_wide().unwrap().sums, [(1 << 64) + 1]);
    assert_eq!(kind(wide.finish()), Invalid);

    let floats = |options| grouped_sum(&[1e30, 1.0, -1e30, 1e60, -1e60], None, &all, 1, options);
    assert_eq!(floats(PLAIN).unwrap().sums, [0.0]);
    assert_eq!(floats(SumOptions { exact: true, ..PLAIN }).unwrap().sums, [1.0]);
    assert_eq!(kind(Sum::<i128>::new(1, SumOptions { wrap: true, ..PLAIN })), Unsupported);
}

#[test]
fn sums_grow_and_survive_a_refusal() {
    let mut sum = Sum::new(0, PLAIN).unwrap();
    for group in 0..3000 {
        sum.grow(group + 1).unwrap();
        sum.update(&[group], None, &Groups::by_ids(&[group])).unwrap();
    }
    assert_eq!(kind(sum.grow(5)), Invalid);
    assert_eq!(kind(sum.grow(usize::MAX)), Unsupported);
    assert!(sum.memory_size() >= 8 * sum.group_count());
    assert_eq!(sum.finish().unwrap().sums, Vec::from_iter(0..3000));
}

#[test]
fn columns_share_their_groups() {
    let (mut a, mut b) = (Sum::new(1, PLAIN).unwrap(), Sum::new(1, PLAIN).unwrap());
    let mut add = |floats: &[f64]| {
        let columns = [a.column(&[i64::MAX; 2], None), b.column(floats, None)];
        update_columns(&mut columns.map(Result::unwrap), &Groups::by_ids(&[0, 0]))
    };
    assert_eq!(add(&[0.5, 1.0]), Ok(()));
    assert_eq!(kind(add(&[0.5])), Invalid);
    assert_eq!(kind(a.finish()), Overflow);
    assert_eq!(b.finish().unwrap().sums, [1.5]);
}

#[test]
fn partial_sums_cross_threads_and_processes() {
    let options = SumOptions { counts: true, ..PLAIN };
    let worker = std::thread::spawn(move || {
        let mut sum = Sum::new(2, options).unwrap();
        sum.update(&VALUES, None, &Groups::by_runs(&[0, 1, 4])).map(|()| sum)
    });
    let part = worker.join().unwrap().unwrap();
    let partials = part.export().unwrap();

    let mut sum = Sum::new(3, options).unwrap();
    sum.merge(&part, None).unwrap();
    sum.import(&partials, Some(&[2, 0])).unwrap();
    assert_eq!(kind(sum.merge(&part, Some(&[0]))), Invalid);
    assert_eq!(kind(sum.merge(&part, Some(&[0, 3]))), OutOfRange);
    assert_eq!(kind(sum.import(&partials, Some(&[0]))), Invalid);
    for short in [
        Partials { totals: vec![0; 31], ..partials.clone() },
        Partials { validity: vec![], ..partials.clone() },
        Partials { counts: vec![1], ..partials.clone() },
    ] {
        assert_eq!(kind(sum.import(&short, None)), Invalid);
    }
    let corrupt = Partials { totals: vec![0x7F; 32], ..partials };
    assert_eq!(kind(sum.import(&corrupt, None)), Invalid);
    let totals = sum.finish().unwrap();
    assert_eq!((totals.sums, totals.counts), (vec![80, 90, -10], vec![4, 3, 1]));
}

#[test]
fn dispatch_can_be_pinned() {
    disable("ALL").unwrap();
    assert!(describe().starts_with("count=portable "));
    assert!(describe().contains(" grouped_sum=portable"));
    assert!(disable("mmx").unwrap_err().message.contains("mmx"));
    assert_eq!(kind(disable("a\0b")), Invalid);
    disable("").unwrap();
}
