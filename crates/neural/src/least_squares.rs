//! The normal equations behind every linear model here.

use causalkin_core::numerics::Cholesky;

/// The factor of `gram`, which has `size` rows, with `ridge` added to its diagonal. Copied and
/// constant columns do no harm. `gram` is overwritten.
pub(crate) fn factor(gram: &mut [f64], size: usize, ridge: f64) -> Cholesky {
    let mut factor = Cholesky::default();
    gram.chunks_exact_mut(size).for_each(|row| factor.push_damped(row, ridge));
    factor
}

/// The weights of several regressions, with a row for each term. `products` has a row for each
/// target, of its products with the terms, and is overwritten.
pub(crate) fn weights(factor: &Cholesky, products: &mut [f64]) -> Vec<f32> {
    let targets = products.len() / factor.size();
    let mut weights = vec![0.0; products.len()];
    for (target, solution) in products.chunks_exact_mut(factor.size()).enumerate() {
        factor.solve(solution);
        let places = weights[target..].iter_mut().step_by(targets);
        places.zip(solution).for_each(|(weight, solved)| *weight = *solved as f32);
    }
    weights
}
