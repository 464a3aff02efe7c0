//! Several aggregates of one column, through `Accumulator` and through `Aggregates`.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray, RecordBatch};
use std::marker::PhantomData;
use std::sync::Arc;
use tamis::arrow::{Accumulator, validity};
use tamis::{Aggregate, Aggregates, Groups, Number, ValueType, Values};
use task::aggregates::{Accumulators, get_functions, prepare_aggregates};
use task::{Request, Task};

const LIST: [Aggregate; 4] = [
    Aggregate::sum(0),
    Aggregate::count(0),
    Aggregate::min(0),
    Aggregate::max(0),
];

struct OnArrays(Accumulator);

impl Accumulators for OnArrays {
    fn update(&mut self, values: &[ArrayRef], ids: &[usize], group_count: usize) {
        self.0.update_batch(values, ids, None, group_count).unwrap();
    }

    fn emit_results(&mut self, group_count: Option<usize>) -> Vec<ArrayRef> {
        let group_count = group_count.unwrap_or(self.0.group_count());
        self.0.emit_results(group_count).unwrap()
    }

    fn transfer_state(&mut self, target: &mut Self, ids: &[usize]) {
        let state = self.0.emit_state(ids.len()).unwrap();
        target.0.merge_batch(&state, ids, ids.len()).unwrap();
    }
}

struct OnSlices<T>(Aggregates, PhantomData<T>);

impl<T> OnSlices<T> {
    fn finish<R: ArrowPrimitiveType<Native: Number>>(
        &self,
        index: usize,
        count: usize,
    ) -> ArrayRef {
        let results = self.0.finish(index, 0..count).unwrap();
        Arc::new(PrimitiveArray::<R>::from(results))
    }
}

impl<T: ArrowPrimitiveType<Native: Number>> Accumulators for OnSlices<T> {
    fn update(&mut self, values: &[ArrayRef], ids: &[usize], group_count: usize) {
        let array = values[0].as_primitive::<T>();
        let columns = [Values::new(array.values(), validity(array)).unwrap()];
        self.0.grow(group_count).unwrap();
        (self
            .0
            .update(&columns, ids.len(), &Groups::by_ids(ids), None))
        .unwrap();
    }

    fn emit_results(&mut self, group_count: Option<usize>) -> Vec<ArrayRef> {
        let count = group_count.unwrap_or(self.0.group_count());
        let results = vec![
            self.finish::<T>(0, count),
            self.finish::<Int64Type>(1, count),
            self.finish::<T>(2, count),
            self.finish::<T>(3, count),
        ];
        self.0.remove_first(count).unwrap();
        results
    }

    fn transfer_state(&mut self, target: &mut Self, ids: &[usize]) {
        target.0.grow(ids.len()).unwrap();
        target.0.merge(&self.0, ids).unwrap();
        self.0.remove_first(ids.len()).unwrap();
    }
}

fn prepare_slices<T: ArrowPrimitiveType<Native: Number>>(request: &Request) -> Box<Task> {
    let types = [ValueType::of::<T::Native>()];
    let create = move || OnSlices::<T>(Aggregates::new(&types, &LIST).unwrap(), PhantomData);
    prepare_aggregates(request, |_| create)
}

pub fn prepare_task(request: &Request) -> Option<Box<Task>> {
    let operation = request.operation();
    let array_operation = operation.strip_prefix("arrow ");
    if get_functions(array_operation.unwrap_or(operation))?.len() != LIST.len() {
        return None;
    }
    if array_operation.is_some() {
        return Some(prepare_aggregates(request, |values| {
            let batch = RecordBatch::try_from_iter([("values", values.clone())]).unwrap();
            move || OnArrays(Accumulator::new(batch.schema().fields.clone(), &LIST).unwrap())
        }));
    }
    Some(match request.batches()[0].first.get_format() {
        "g" => prepare_slices::<Float64Type>(request),
        "l" => prepare_slices::<Int64Type>(request),
        _ => prepare_slices::<Decimal128Type>(request),
    })
}
