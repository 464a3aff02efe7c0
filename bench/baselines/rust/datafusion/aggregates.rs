//! The accumulators that DataFusion's planner creates for its aggregate functions.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{Field, Schema};
use datafusion_expr_common::groups_accumulator::{EmitTo, GroupsAccumulator};
use datafusion_functions_aggregate::{average, count, min_max, sum};
use datafusion_physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use datafusion_physical_expr::expressions::Column;
use task::aggregates::{Accumulators, get_functions, prepare_aggregates};
use task::{Request, Task};

struct AccumulatorList(Vec<Box<dyn GroupsAccumulator>>);

impl Accumulators for AccumulatorList {
    fn update(&mut self, values: &[ArrayRef], ids: &[usize], group_count: usize) {
        for accumulator in &mut self.0 {
            (accumulator.update_batch(values, ids, None, group_count)).unwrap();
        }
    }

    fn emit_results(&mut self, group_count: Option<usize>) -> Vec<ArrayRef> {
        let groups = group_count.map_or(EmitTo::All, EmitTo::First);
        (self.0.iter_mut())
            .map(|accumulator| accumulator.evaluate(groups).unwrap())
            .collect()
    }

    fn transfer_state(&mut self, target: &mut Self, ids: &[usize]) {
        for (source, target) in self.0.iter_mut().zip(&mut target.0) {
            let state = source.state(EmitTo::All).unwrap();
            target.merge_batch(&state, ids, ids.len()).unwrap();
        }
    }
}

fn plan_function(name: &str, values: &ArrayRef) -> AggregateFunctionExpr {
    let function = match name {
        "sum" => sum::sum_udaf(),
        "mean" => average::avg_udaf(),
        "min" => min_max::min_udaf(),
        "max" => min_max::max_udaf(),
        _ => count::count_udaf(),
    };
    let field = Field::new("values", values.data_type().clone(), true);
    AggregateExprBuilder::new(function, vec![Arc::new(Column::new("values", 0))])
        .schema(Arc::new(Schema::new(vec![field])))
        .alias(name)
        .build()
        .unwrap()
}

pub fn prepare_task(request: &Request) -> Option<Box<Task>> {
    let names = get_functions(request.operation())?;
    Some(prepare_aggregates(request, |values| {
        let plan: Vec<_> = (names.iter().map(|name| plan_function(name, values))).collect();
        let create = |function: &AggregateFunctionExpr| function.create_groups_accumulator();
        move || AccumulatorList(plan.iter().map(create).map(Result::unwrap).collect())
    }))
}
