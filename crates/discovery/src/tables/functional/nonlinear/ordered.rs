//! A column in rising order, which gives its ranks and its knots without a search.

pub(super) struct Ordered {
    pub rising: Vec<f64>,
    /// The row of each of `rising`.
    pub rows: Vec<usize>,
}

impl Ordered {
    pub fn new(column: &[f64]) -> Self {
        // Integers sort faster, and these rise as the values do.
        let key = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
        let mut keys: Vec<_> =
            column.iter().map(|value| key(value.to_bits().cast_signed())).zip(0..).collect();
        keys.sort_unstable_by_key(|&(key, _)| key);
        let (rising, rows) = keys.into_iter().map(|(_, row)| (column[row], row)).unzip();
        Self { rising, rows }
    }

    /// For each row, the share of the column below its value plus `shift`, less the share above.
    pub fn centred_ranks(&self, shift: f64) -> Vec<f64> {
        let count = self.rows.len();
        let (mut ranks, mut below, mut up_to) = (vec![0.0; count], 0, 0);
        for (value, &row) in self.rising.iter().map(|value| value + shift).zip(&self.rows) {
            below += self.rising[below..].iter().take_while(|&&other| other < value).count();
            up_to = up_to.max(below);
            up_to += self.rising[up_to..].iter().take_while(|&&other| other <= value).count();
            ranks[row] = (below as f64 - (count - up_to) as f64) / count as f64;
        }
        ranks
    }
}

#[cfg(test)]
mod tests {
    use super::Ordered;

    #[test]
    fn the_ranks_are_those_of_counting() {
        let column: Vec<_> = (0..200).map(|row| (9.0 * f64::from(row).sin()).round()).collect();
        for shift in [-30.0, -1.0, 0.0, 2.5] {
            for (value, rank) in column.iter().zip(Ordered::new(&column).centred_ranks(shift)) {
                let side =
                    |other: &f64| f64::from((value + shift).partial_cmp(other).unwrap() as i8);
                assert_eq!(rank, column.iter().map(side).sum::<f64>() / 200.0);
            }
        }
    }
}
