//! Matching against plain searches and simulated truth. `--nocapture` shows the coverage.

#![allow(clippy::print_stdout, reason = "the figures are quoted in the manual")]

mod support;

use causalkin_core::{Control, NoticeKind, Table, random_stream};
use causalkin_inference::*;
use causalkin_scm::{Equation, Scm};
use rand::RngExt;
use support::treatment;

type Row = [f64; 4];
type Curve = fn(f64) -> f64;
type Outcome = fn(Row) -> f64;

/// Covariates `a` and `b` as `code` records them, the treatment and `outcome(a, b, t, noise)`.
fn simulated(rows: usize, seed: u64, code: Curve, outcome: Outcome) -> Vec<Row> {
    let covariate = |name| Equation::new(name).function([""; 0], move |_, noise| code(noise));
    let model = Scm::new([
        covariate("a"),
        covariate("b"),
        treatment(["a", "b"], |x| -0.6 + 0.5 * x[0] - 0.4 * x[1]),
        Equation::new("y").function(["a", "b", "t"], move |x, e| outcome([x[0], x[1], x[2], e])),
    ]);
    let table = model.unwrap().sample(rows, seed).unwrap();
    let columns = ["a", "b", "t", "y"].map(|name| table.column(name).unwrap());
    (0..rows).map(|row| columns.map(|column| column[row])).collect()
}

fn plain(value: f64) -> f64 {
    value
}

fn coarse(value: f64) -> f64 {
    value.round().clamp(-1.0, 1.0)
}

fn amount([a, b, t, noise]: Row) -> f64 {
    a - b + 2.0 * t + noise
}

fn study(rows: &[Row], estimand: Estimand) -> Study {
    let column = |at: usize| rows.iter().map(|row| row[at]).collect::<Vec<_>>();
    let columns = ["a", "b", "t", "y"].into_iter().zip((0..4).map(column));
    Study::new(&Table::from_columns(columns).unwrap(), "t", "y").estimand(estimand)
}

fn methods() -> Vec<(&'static str, Box<dyn EffectEstimator>)> {
    let (nearest, pairs) = (Matching::new, PairMatching::new);
    vec![
        ("nearest", Box::new(nearest())),
        ("mahalanobis", Box::new(nearest().distance(Distance::Mahalanobis))),
        ("uncorrected", Box::new(nearest().bias_correction(false))),
        ("kernel", Box::new(KernelMatching::new())),
        ("pairs", Box::new(pairs())),
        ("greedy", Box::new(pairs().pairing(Pairing::Largest))),
        ("optimal", Box::new(pairs().distance(Distance::PooledMahalanobis).caliper(0.5))),
        ("gaussian", Box::new(KernelMatching::new().kernel(Kernel::Gaussian))),
    ]
}

fn numbers(method: &dyn EffectEstimator, rows: &[Row]) -> [f64; 2] {
    let effect = method.fit(&study(rows, Estimand::Att)).unwrap();
    [effect.estimate, effect.standard_error.unwrap()]
}

fn apart(rows: &[Row], axes: usize, [i, j]: [usize; 2]) -> f64 {
    (0..axes).map(|at| (rows[i][at] - rows[j][at]).powi(2)).sum::<f64>().sqrt()
}

fn arm(rows: &[Row], t: f64) -> Vec<usize> {
    (0..rows.len()).filter(|&row| rows[row][2] == t).collect()
}

#[test]
fn row_order_offsets_and_units_change_nothing() {
    for (count, code) in [(300, plain as Curve), (300, coarse), (40_000, plain)] {
        let rows = simulated(count, 1, code, amount);
        let mut changed: Vec<_> =
            rows.iter().map(|&[a, b, t, y]| [1e3 + 3.0 * a, b * 1e-99, t, y + 1e3]).collect();
        changed.sort_by(|a, b| a[3].total_cmp(&b[3]));
        for (name, method) in methods().iter().take(if count > 300 { 4 } else { usize::MAX }) {
            let [before, after] = [&rows, &changed].map(|rows| numbers(method, rows));
            let same = (0..2).all(|at| (before[at] - after[at]).abs() < 1e-8);
            assert!(same, "{name}, {count} rows: {before:?} {after:?}");
        }
    }
}

#[test]
fn neighbours_are_those_that_measuring_every_pair_finds() {
    for (axes, wanted, caliper) in [(1, 1, 9.0), (1, 7, 0.25), (2, 1, 0.25), (2, 5, 9.0)] {
        let rows = simulated(600, 2, |value| (value * 4.0).round() / 4.0, amount);
        let study = study(&rows, Estimand::Ate).covariates(["a", "b"][..axes].to_vec());
        let method = Matching::new().distance(Distance::Euclidean).neighbours(wanted);
        let matches = method.caliper(caliper).matches(&study).unwrap();
        let mut expected = Vec::new();
        for target in 0..rows.len() {
            let pool = arm(&rows, 1.0 - rows[target][2]);
            let mut distances: Vec<_> =
                pool.iter().map(|&j| apart(&rows, axes, [target, j])).collect();
            distances.sort_by(f64::total_cmp);
            let limit = distances[wanted - 1].min(caliper) + 1e-9;
            let pairs = pool.into_iter().map(|partner| [target, partner]);
            expected.extend(pairs.filter(|&pair| apart(&rows, axes, pair) <= limit));
        }
        let mut found: Vec<_> = matches.pairs().map(|pair| [pair.target, pair.partner]).collect();
        found.sort_unstable();
        assert_eq!(found, expected);
        let shares: f64 = matches.pairs().map(|pair| pair.weight).sum();
        assert!((shares - matches.targets.len() as f64).abs() < 1e-6);
    }
}

/// The least cost of pairing, by trying every set of partners.
fn least_cost(
    targets: &[usize],
    pool: &[usize],
    penalty: f64,
    cost: impl Fn([usize; 2]) -> f64,
) -> f64 {
    let mut best = vec![0.0; 1 << pool.len()];
    for &target in targets {
        let within = |set: usize| {
            let options = (0..pool.len()).filter(|at| set >> at & 1 == 1);
            let costs = options.map(|at| best[set ^ 1 << at] + cost([target, pool[at]]));
            costs.fold(best[set] + penalty, f64::min)
        };
        best = (0..best.len()).map(within).collect();
    }
    best[best.len() - 1]
}

#[test]
fn optimal_pairs_have_the_least_cost() {
    let mut checked = 0;
    for seed in 0..300 {
        let rows = simulated(16, seed, [plain, coarse][seed as usize % 2], amount);
        let (axes, caliper) = (1 + seed as usize / 2 % 2, [0.5, 1.2, 99.0][seed as usize % 3]);
        let (estimand, t) = if seed < 150 { (Estimand::Att, 1.0) } else { (Estimand::Atc, 0.0) };
        let study = study(&rows, estimand).covariates(["a", "b"][..axes].to_vec()).screening(false);
        let method = PairMatching::new().distance(Distance::Euclidean).caliper(caliper);
        let Ok(matches) = method.matches(&study) else { continue };
        let cost = |pair| apart(&rows, axes, pair);
        let (targets, pool) = (arm(&rows, t), arm(&rows, 1.0 - t));
        let paid: f64 = matches.pairs().map(|pair| cost([pair.target, pair.partner])).sum();
        let found = paid + caliper * (targets.len() - matches.targets.len()) as f64;
        assert!((found - least_cost(&targets, &pool, caliper, cost)).abs() < 1e-6, "{seed}");
        let weight: f64 = matches.effect.weights.unwrap().iter().sum();
        assert_eq!(weight, 2.0 * matches.targets.len() as f64);
        checked += 1;
    }
    assert!(checked > 200, "{checked}");
}

#[test]
fn no_exchange_improves_many_optimal_pairs() {
    let cases = [(plain as Curve, 99.0), (plain, 0.6), (|at| (at * 4.0).round() / 4.0, 99.0)];
    for ((code, caliper), seed) in cases.into_iter().cycle().zip(0..6) {
        let rows = simulated(360, seed, code, amount);
        let (estimand, t) = if seed < 3 { (Estimand::Att, 1.0) } else { (Estimand::Atc, 0.0) };
        let method = PairMatching::new().distance(Distance::Euclidean).caliper(caliper);
        let matches = method.matches(&study(&rows, estimand)).unwrap();
        // Each row of the pool is a place, and each target's own row stands for having no partner.
        let mut holders: Vec<_> = (0..360).map(|row| (rows[row][2] == t).then_some(row)).collect();
        matches.pairs().for_each(|pair| holders.swap(pair.target, pair.partner));
        let cost = |target: usize, place: usize| match rows[place][2] == t {
            true => caliper,
            false => apart(&rows, 2, [target, place]),
        };
        // By Bellman and Ford, the savings settle unless some cycle of moves lowers the sum.
        let mut savings = vec![0.0; 360];
        let has_settled = (0..=360).any(|_| {
            let mut has_settled = true;
            for (from, to) in (0..360).flat_map(|from| (0..360).map(move |to| (from, to))) {
                let gain = holders[from].map_or(0.0, |it| cost(it, from) - cost(it, to));
                if savings[from] + gain > savings[to] + 1e-8 {
                    (savings[to], has_settled) = (savings[from] + gain, false);
                }
            }
            has_settled
        });
        assert!(has_settled, "{seed}");
    }
}

#[test]
fn kernel_sums_are_those_over_every_pair() {
    let rows = simulated(900, 3, plain, amount);
    let (study, run) = (study(&rows, Estimand::Att), Control::default().start().unwrap());
    let scores = study.units(&run).unwrap().propensity(&run).unwrap().scores();
    let shapes: [(_, Curve); 2] = [
        (Kernel::Gaussian, |u| (-0.5 * u * u).exp()),
        (Kernel::Epanechnikov, |u| (1.0 - u * u).max(0.0)),
    ];
    for ((kernel, shape), width) in
        shapes.into_iter().flat_map(|s| [2e-4, 0.02, 3.0].map(|w| (s, w)))
    {
        let gain = |target: usize| {
            let weight = |j: usize| shape((scores[target] - scores[j]) / width);
            let total: f64 = arm(&rows, 0.0).into_iter().map(weight).sum();
            let level: f64 =
                arm(&rows, 0.0).into_iter().map(|j| weight(j) / total * rows[j][3]).sum();
            (total > 0.0).then_some(rows[target][3] - level)
        };
        let gains: Vec<_> = arm(&rows, 1.0).into_iter().filter_map(gain).collect();
        let found = KernelMatching::new().kernel(kernel).bandwidth(width).fit(&study).unwrap();
        let expected = gains.iter().sum::<f64>() / gains.len() as f64;
        assert!((found.estimate - expected).abs() < 1e-8, "{kernel:?} {width}: {expected} {found}");
    }
}

/// Listing the tied pairs would take some 100 million entries.
#[test]
fn heavy_ties_fit_and_threads_change_nothing() {
    let study = study(&simulated(60_000, 4, coarse, amount), Estimand::Att);
    for (name, method) in methods() {
        let [one, two] = [1, 2].map(|threads| {
            let mut control = Control::default();
            control.threads = Some(threads);
            method.fit_with(&study, &control).unwrap()
        });
        assert!((one.estimate - 2.0).abs() < 0.05, "{name}: {one}");
        assert_eq!((one.estimate, one.interval), (two.estimate, two.interval), "{name}");
    }
}

#[test]
fn exact_matches_agree_and_the_unmatched_are_reported() {
    let rows = simulated(300, 5, |value| (value * 2.0).round(), amount);
    let study = study(&rows, Estimand::Att);
    let results = [
        (2, Matching::new().distance(Distance::Exact).matches(&study)),
        (2, Matching::new().exact_on(["b", "a"]).matches(&study)),
        (1, Matching::new().exact_on(["a"]).caliper(0.01).matches(&study)),
        (2, PairMatching::new().distance(Distance::Exact).matches(&study)),
        (1, PairMatching::new().exact_on(["a"]).pairing(Pairing::Largest).matches(&study)),
    ];
    for (axes, matches) in results {
        let matches = matches.unwrap();
        assert!(matches.pairs().all(|pair| apart(&rows, axes, [pair.target, pair.partner]) == 0.0));
        let Effect { notices, rows_used, estimate, .. } = &matches.effect;
        assert_eq!(rows.len() - rows_used, arm(&rows, 1.0).len() - matches.targets.len());
        assert!(notices.iter().any(|notice| notice.kind == NoticeKind::Trimmed), "{matches}");
        let mean = matches.differences.iter().sum::<f64>() / matches.targets.len() as f64;
        assert!((mean - estimate).abs() < 1e-9 && (mean - 2.0).abs() < 0.5, "{matches}");
    }
}

#[test]
fn controls_of_a_kind_that_is_never_treated_do_not_stop_the_att() {
    let sound = simulated(400, 8, coarse, amount);
    let indoors = |rows: &[Row], flag: f64| -> Vec<Row> {
        rows.iter().map(|&[a, _, t, y]| [a, flag, t * (1.0 - flag), y]).collect()
    };
    let (sound, all) =
        (indoors(&sound, 0.0), [0.0, 1.0].map(|flag| indoors(&sound, flag)).concat());
    for (name, method) in methods() {
        assert_eq!(numbers(&method, &all), numbers(&method, &sound), "{name}");
    }
    let effect = Matching::new().fit(&study(&all, Estimand::Att)).unwrap();
    assert!(
        effect.rows_used == 400 && effect.to_string().contains("left out rows 400,"),
        "{effect}"
    );
    for estimand in [Estimand::Ate, Estimand::Atc] {
        let error = Matching::new().fit(&study(&all, estimand)).unwrap_err();
        assert!(matches!(EffectError::of(&error), Some(EffectError::Separation { .. })));
    }
}

#[test]
fn a_few_far_scores_do_not_widen_the_kernel() {
    let mut rows = simulated(3_000, 9, plain, amount);
    for [a, b, _, y] in &mut rows {
        let stretched = (3.0 * *a).exp();
        (*a, *b, *y) = (stretched, 0.0, *y + *b);
    }
    let [estimate, error] = numbers(&KernelMatching::new(), &rows);
    assert!((estimate - 2.0).abs() < 3.0 * error, "{estimate} {error}");
}

#[test]
fn scarce_partners_get_a_notice() {
    let study = study(&simulated(400, 6, plain, amount), Estimand::Atc);
    let effect = PairMatching::new().pairing(Pairing::Smallest).caliper(f64::INFINITY).fit(&study);
    assert!(effect.unwrap().notices.iter().any(|notice| notice.message.contains("still differ")));
}

#[test]
fn what_cannot_be_done_is_named() {
    let small = study(&simulated(100, 7, plain, amount), Estimand::Att);
    let large = study(&simulated(25_000, 7, plain, amount), Estimand::Att);
    let results = [
        ("neighbours", Matching::new().neighbours(0).fit(&small)),
        ("variance_neighbours", Matching::new().variance_neighbours(usize::MAX).fit(&small)),
        ("caliper", Matching::new().caliper(f64::NAN).fit(&small)),
        ("bandwidth", KernelMatching::new().bandwidth(0.0).fit(&small)),
        ("`z`", Matching::new().exact_on(["z"]).fit(&small)),
        ("`y`", Matching::new().exact_on(["y"]).fit(&small)),
        ("found a match", Matching::new().distance(Distance::Exact).fit(&small)),
        ("found a match", PairMatching::new().distance(Distance::Exact).fit(&small)),
        ("ATE", PairMatching::new().fit(&small.clone().estimand(Estimand::Ate))),
        ("100 million", PairMatching::new().distance(Distance::Mahalanobis).fit(&large)),
    ];
    for (word, result) in results {
        assert!(result.unwrap_err().to_string().contains(word), "{word}");
    }
}

#[test]
fn odd_small_tables_give_numbers_or_a_cause() {
    let odd = [0.0, 1.0, 2.0, f64::NAN, 1e308, -1e308, 5e-324];
    let mut all = methods();
    all.push(("euclidean", Box::new(Matching::new().distance(Distance::Euclidean).caliper(1.0))));
    let mut fitted = 0;
    for seed in 0..400 {
        let random = &mut random_stream(seed, 8);
        let mut rows = simulated(random.random_range(1..40), seed, plain, amount);
        for at in [0, 1, 3] {
            let (share, kinds) =
                ([0.0, 0.1, 1.0][random.random_range(0..3)], random.random_range(1..=7));
            for row in rows.iter_mut() {
                if random.random_bool(share) {
                    row[at] = odd[random.random_range(0..kinds)];
                }
            }
        }
        let study = study(&rows, Estimand::Att).screening(seed % 2 == 0);
        for (name, method) in &all {
            match method.fit(&study) {
                Ok(effect) => fitted += usize::from(effect.interval.is_some()),
                // The ends of an interval may overflow, but nothing before them.
                Err(error) => assert!(
                    !error.to_string().contains("that are not finite")
                        || error.to_string().contains("interval"),
                    "{seed}, {name}: {error}"
                ),
            }
        }
    }
    assert!(fitted > 800, "{fitted}");
}

#[test]
fn intervals_cover() {
    let designs: [(_, _, Outcome, _); 4] = [
        ("varying", Estimand::Ate, |row| amount(row) + 0.5 * row[0] * row[2], 2.0),
        // Φ(0.5 / √1.45) − ½.
        (
            "binary",
            Estimand::Ate,
            |[a, b, t, e]| f64::from(0.6 * a - 0.3 * b + 0.5 * t + e > 0.0),
            0.161,
        ),
        ("unequal", Estimand::Att, |[a, b, t, e]| amount([a, b, t, e * (0.4 * a).exp()]), 2.0),
        ("curved", Estimand::Att, |row| amount(row) + 0.5 * row[0] * row[0], 2.0),
    ];
    let mut misses = Vec::new();
    for (design, estimand, outcome, truth) in designs {
        let table = |seed| study(&simulated(400, seed, plain, outcome), estimand).screening(false);
        let studies: Vec<_> = (0..1_000).map(table).collect();
        for (name, method) in methods().iter().take(5).filter(|m| m.1.estimand(estimand).is_some())
        {
            let interval = |study| method.fit(study).unwrap().interval.unwrap();
            let hits =
                studies.iter().map(interval).filter(|&[low, high]| low < truth && truth < high);
            let percent = hits.count() as f64 / 10.0;
            println!("{design}, {name}: {percent}%");
            // Errors that take the fitted score as known are too wide.
            let highest = if ["uncorrected", "pairs"].contains(name) { 100.0 } else { 98.0 };
            misses.extend((!(92.5..=highest).contains(&percent)).then_some((design, *name)));
        }
    }
    assert_eq!(misses, []);
}
