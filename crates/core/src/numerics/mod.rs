//! The numerical building blocks behind the built-in methods, for fast tests of your own too.

mod cholesky;
mod deletion;
mod exponential;
mod lagged_sums;
mod levels;
mod moments;
mod pooled;
mod products;
mod recoding;
mod residuals;
mod scale;
mod shared_factor;
mod skipping;
mod sweep;
mod tail;
mod tile;
mod totals;

pub use cholesky::Cholesky;
pub use exponential::exp;
pub use levels::{few_levels, levels, two_values};
pub use moments::Moments;
pub use pooled::Pooled;
pub use products::{add_gram, add_products, dot, vectorised};
pub use recoding::Recoding;
pub use residuals::Residuals;
pub(crate) use scale::Extent;
pub use scale::Scale;
pub use shared_factor::Conditioned;
pub use skipping::SkippingCholesky;
pub use sweep::Sweep;
pub use tail::{chi_squared_tail, f_tail, normal_quantile, normal_tail};
pub use tile::Tile;
pub use totals::{finite, one_if, totals};
