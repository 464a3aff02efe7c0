//! `Aggregates` on slices.

use tamis::{Aggregate, Aggregates, Bits, ErrorKind, Groups, Mask, Result, ValueType, Values};

const LIST: [Aggregate; 4] = [
    Aggregate::sum(0).with_widen(),
    Aggregate::mean(1),
    Aggregate::max(2).with_skip_nan(),
    Aggregate::count_rows(),
];

fn make_aggregates() -> Result<Aggregates> {
    let types = [ValueType::of::<i64>(), ValueType::of_decimals(2), ValueType::of::<f32>()];
    let mut aggregates = Aggregates::new(&types, &LIST)?;
    aggregates.grow(3)?;
    let columns = [
        Values::new(&[i64::MAX, i64::MAX, 5, 6], Some(Bits::new(&[0b1011], 0, 4)?))?,
        Values::new(&[150_i128, 200, 10, 0], None)?,
        Values::new(&[f32::NAN, 2.5, -1.0, 9.0], None)?,
    ];
    let mask = Mask::new(Bits::new(&[0b1111], 0, 4)?, Some(Bits::new(&[0b0111], 0, 4)?))?;
    aggregates.update(&columns, 4, &Groups::by_ids(&[0, 0, 1, 2]), Some(mask))?;
    Ok(aggregates)
}

#[test]
fn computes_each_function() -> Result<()> {
    let aggregates = make_aggregates()?;
    let sums = aggregates.finish::<i128>(0, 0..3)?;
    assert_eq!((sums.values, sums.validity), (vec![2 * i128::from(i64::MAX), 0, 0], vec![0b001]));
    assert_eq!(aggregates.finish::<f64>(1, 0..2)?.values, [1.75, 0.1]);
    assert_eq!(aggregates.finish::<f32>(2, 0..2)?.values, [2.5, -1.0]);
    assert_eq!(aggregates.finish::<i64>(3, 1..3)?.values, [1, 0]);
    Ok(())
}

#[test]
fn merges_imports_and_removes_groups() -> Result<()> {
    let (mut aggregates, other) = (make_aggregates()?, make_aggregates()?);
    aggregates.merge(&other, &[2, 2, 0])?;
    aggregates.import(&other.export(0..2)?, &[1, 0])?;
    aggregates.remove_first(1)?;
    assert_eq!(aggregates.finish::<i64>(3, 0..aggregates.group_count())?.values, [3, 3]);
    Ok(())
}

#[test]
fn rejects_wrong_types_and_lengths() -> Result<()> {
    let (mut aggregates, other) = (make_aggregates()?, make_aggregates()?);
    assert_eq!(aggregates.finish::<i64>(0, 0..3).unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!(aggregates.finish::<i64>(4, 0..3).unwrap_err().kind, ErrorKind::Invalid);
    assert_eq!(aggregates.finish::<i64>(3, 0..usize::MAX).unwrap_err().kind, ErrorKind::OutOfRange);
    assert_eq!(aggregates.export(2..4).unwrap_err().kind, ErrorKind::OutOfRange);
    let (columns, groups) = ([Values::new(&[1_i64], None)?; 3], Groups::by_ids(&[0]));
    let mut state = other.export(0..2)?;
    state.record_width /= 2;
    for result in [
        aggregates.update(&columns, 1, &groups, None),
        aggregates.update(&columns[..1], 1, &groups, None),
        aggregates.merge(&other, &[0]),
        aggregates.import(&state, &[0, 0]),
        aggregates.import(&state, &[0, 0, 0, 0]),
    ] {
        assert_eq!(result.unwrap_err().kind, ErrorKind::Invalid);
    }
    assert_eq!(aggregates.export(0..3)?, other.export(0..3)?);
    Ok(())
}
