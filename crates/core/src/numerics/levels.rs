//! The different values of a column.

/// The different values, rising.
pub fn levels(values: &[f64]) -> Vec<f64> {
    // Adding 0 turns -0 into 0.
    let mut levels: Vec<_> = values.iter().map(|value| value + 0.0).collect();
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    levels
}

/// The lower and the higher value, if there is no third. They are equal for a constant.
pub fn two_values(values: &[f64]) -> Option<[f64; 2]> {
    let first = *values.first()?;
    let second = values.iter().copied().find(|&value| value != first).unwrap_or(first);
    let either = |all: bool, &value: &f64| all & ((value == first) | (value == second));
    let no_third = values.chunks(1024).all(|part| part.iter().fold(true, either));
    no_third.then_some([first.min(second), first.max(second)])
}

/// The different values that are not missing, rising, unless there are more than `most`.
///
/// It stops at the first value too many, so a column of amounts costs next to nothing.
pub fn few_levels(values: &[f64], most: usize) -> Option<Vec<f64>> {
    let mut levels: Vec<f64> = Vec::new();
    for &value in values.iter().filter(|value| value.is_finite()) {
        // Stopping at the match would be a branch that nothing foretells.
        if levels.iter().filter(|&&level| level == value).count() == 0 {
            if levels.len() == most {
                return None;
            }
            levels.push(value + 0.0);
        }
    }
    levels.sort_unstable_by(f64::total_cmp);
    Some(levels)
}
