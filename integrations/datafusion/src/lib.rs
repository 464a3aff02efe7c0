//! Runs the filters, projections and aggregates of DataFusion and Ballista on the tamis kernels.
//!
//! [`WithTamis::with_tamis`] adds the optimizer rule to a session. `docs/datafusion.md` lists the
//! nodes that it replaces.

mod aggregate;
#[cfg(feature = "ballista")]
pub mod ballista;
mod convert;
mod exec;
mod expression;
mod float_order;
mod narrow_scan;
mod pipeline;
mod projection;
mod rule;
mod wrapping_sums;

pub use exec::TamisExec;
pub use rule::{TamisOptions, TamisRule, WithTamis};

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/datafusion.md")]
mod manual {}
