//! The text queries of the search box: `syntax` reads one, `plan` orders its terms, and `solve` tries an entity.

mod comparison;
mod plan;
mod solve;
mod syntax;

pub(crate) use plan::Plan;
pub(crate) use solve::Solver;
