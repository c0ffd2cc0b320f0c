/// Replaces p-values by their Benjamini-Hochberg values, `q₍ₖ₎ = min over l ≥ k of m·p₍ₗ₎ / l`.
///
/// `tried` is `m`. It may exceed the number of p-values given, and the others then count as 1.
pub(crate) fn adjust(mut p_values: Vec<&mut f64>, tried: usize) {
    p_values.sort_unstable_by(|a, b| a.total_cmp(b));
    let mut least = 1.0_f64;
    for (index, p) in p_values.into_iter().enumerate().rev() {
        least = least.min(*p * tried as f64 / (index + 1) as f64);
        *p = least;
    }
}
