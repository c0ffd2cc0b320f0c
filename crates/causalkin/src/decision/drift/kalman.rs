//! The Kalman filter and smoother for `value = gain · h + noise`, where `h` is a first-order
//! autoregression with variance 1. A row whose gain is 0 says nothing of `h`.

/// The least and the greatest share of `h` that carries over a step.
const MEMORIES: [f64; 2] = [0.5, 0.9999];

/// What the filter needs in each row. None of it depends on the values.
pub struct Filter(Vec<Row>);

#[derive(Clone, Copy)]
struct Row {
    /// The share of `h` that carries over from the row before.
    carried: f64,
    gain: f64,
    /// The variance of `h` before and after the row is seen.
    before: f64,
    after: f64,
    /// How far a surprise moves `h`, and one over its standard deviation.
    weight: f64,
    whitening: f64,
}

/// What all the values say of `h` in each row.
pub struct States {
    pub means: Vec<f64>,
    /// The expected squares.
    pub squares: Vec<f64>,
    /// The autoregression that suits them best: the share that carries over, and its deviation.
    pub memory: f64,
    pub deviation: f64,
}

impl Filter {
    /// Takes each row's gain, and the share of `h` that carries over into it.
    pub fn new(rows: impl Iterator<Item = (f64, f64)>, noise: f64) -> Self {
        let mut after = 1.0;
        let row = |(gain, carried): (f64, f64)| {
            let before = 1.0 + carried * carried * (after - 1.0);
            let precision = (gain * gain * before + noise).recip();
            after = before * noise * precision;
            let weight = before * gain * precision;
            Row { carried, gain, before, after, weight, whitening: precision.sqrt() }
        };
        Self(rows.map(row).collect())
    }

    /// The surprise in each of `values`, and the mean of `h` once it is seen.
    fn run<'a>(&'a self, values: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
        self.0.iter().zip(values).scan(0.0, |mean, (row, value)| {
            let surprise = value - row.gain * row.carried * *mean;
            *mean = row.carried * *mean + row.weight * surprise;
            Some((surprise * row.whitening, *mean))
        })
    }

    /// The surprises in their standard deviations. Least squares on these is the best fit.
    pub fn whitened(&self, values: &[f64]) -> Vec<f64> {
        self.run(values).map(|(surprise, _)| surprise).collect()
    }

    /// The log likelihood of `values` in the rows that `mask` marks with 1, less its constant.
    pub fn likelihood(&self, values: &[f64], mask: &[f64]) -> f64 {
        let rows = self.run(values).zip(&self.0).zip(mask);
        rows.map(|(((it, _), row), used)| used * (row.whitening.ln() - it * it / 2.0)).sum()
    }

    /// The backward pass of Rauch, Tung and Striebel.
    pub fn smoothed(&self, values: &[f64]) -> States {
        let mut means: Vec<_> = self.run(values).map(|(_, mean)| mean).collect();
        let mut variances: Vec<_> = self.0.iter().map(|row| row.after).collect();
        let mut steps = Steps::default();
        for at in (1..means.len()).rev() {
            let (Row { carried, before, .. }, last) = (self.0[at], at - 1);
            let share = variances[last] * carried / before;
            means[last] += share * (means[at] - carried * means[last]);
            variances[last] += share * share * (variances[at] - before);
            if carried > 0.0 {
                steps.count += 1.0;
                steps.before += variances[last] + means[last] * means[last];
                steps.after += variances[at] + means[at] * means[at];
                steps.products += share * variances[at] + means[last] * means[at];
            }
        }
        let squares: Vec<_> =
            variances.iter().zip(&means).map(|(it, mean)| it + mean * mean).collect();
        let (memory, variance) = steps.likeliest(&squares);
        States { means, squares, memory, deviation: variance.sqrt() }
    }
}

/// Over the steps within episodes, the expected squares of `h` at each end and their products.
#[derive(Default)]
struct Steps {
    count: f64,
    before: f64,
    after: f64,
    products: f64,
}

impl Steps {
    /// The likeliest memory and variance, given the expected `squares` of all rows. The first row of
    /// an episode counts too, so there is no formula, and a search by thirds finds them.
    fn likeliest(&self, squares: &[f64]) -> (f64, f64) {
        let (rows, starts) = (squares.len() as f64, squares.iter().sum::<f64>() - self.after);
        let variance = |memory: f64| {
            let surprises = self.after - memory * (2.0 * self.products - memory * self.before);
            (starts + surprises / (1.0 - memory * memory)) / rows
        };
        let cost =
            |memory: f64| rows * variance(memory).ln() + self.count * (1.0 - memory * memory).ln();
        let [mut low, mut high] = MEMORIES;
        while high - low > 1e-6 {
            let third = (high - low) / 3.0;
            if cost(low + third) < cost(high - third) { high -= third } else { low += third }
        }
        (low, variance(low))
    }
}
